package dev.treadle.tls;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Takes keys and trusted certificates out of key stores. An {@code origin} names the store in messages. */
final class KeyStores {
    private static final byte[] JKS_MAGIC = {(byte) 0xfe, (byte) 0xed, (byte) 0xfe, (byte) 0xed};

    private KeyStores() {}

    /** Whether these bytes, at least one, start as a key store or any other DER file does. */
    static boolean isBinary(byte[] bytes) {
        return bytes[0] == Der.SEQUENCE || isJks(bytes);
    }

    private static boolean isJks(byte[] bytes) {
        return Arrays.equals(Arrays.copyOf(bytes, JKS_MAGIC.length), JKS_MAGIC);
    }

    static KeyStore load(Content file, char[] password) throws IOException {
        if (!isBinary(file.bytes())) {
            throw file.error("is not a PKCS12 or JKS key store: give a PEM file to pem or trust");
        }
        try {
            KeyStore store = KeyStore.getInstance(isJks(file.bytes()) ? "JKS" : "PKCS12");
            store.load(new ByteArrayInputStream(file.bytes()), password);
            return store;
        } catch (EOFException _) {
            throw file.error("is truncated");
        } catch (IOException | GeneralSecurityException e) {
            throw file.error(
                    e.getCause() instanceof UnrecoverableKeyException
                            ? "cannot be opened: the password is wrong, or the store is damaged"
                            : "is damaged, or not a PKCS12 or JKS key store (" + e.getMessage() + ")");
        }
    }

    static List<Identity> identities(KeyStore store, char[] password, String origin) throws IOException {
        List<Identity> identities = new ArrayList<>();
        for (String alias : aliases(store, origin)) {
            String keyOrigin = "the private key '" + alias + "' in " + origin;
            try {
                if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)
                        && store.getKey(alias, password) instanceof PrivateKey key) {
                    Certificate[] chain = store.getCertificateChain(alias);
                    if (chain == null || chain.length == 0) {
                        throw new IOException(keyOrigin + " has no certificate");
                    }
                    List<X509Certificate> certificates = Arrays.stream(chain)
                            .map(X509Certificate.class::cast)
                            .toList();
                    identities.add(Identity.of(key, keyOrigin, certificates, origin));
                }
            } catch (UnrecoverableKeyException e) {
                throw new IOException(keyOrigin + " cannot be decrypted: the password is wrong for it", e);
            } catch (GeneralSecurityException e) {
                throw new IOException(keyOrigin + " cannot be read: " + e.getMessage(), e);
            }
        }
        if (identities.isEmpty()) {
            throw new IOException(origin + " holds no private key");
        }
        return identities;
    }

    /** As in the JDK's own trust manager, the leaf of a key entry is trusted too. */
    static List<X509Certificate> trusted(KeyStore store, String origin) throws IOException {
        List<X509Certificate> trusted = new ArrayList<>();
        for (String alias : aliases(store, origin)) {
            try {
                if (store.getCertificate(alias) instanceof X509Certificate certificate) {
                    trusted.add(certificate);
                }
            } catch (KeyStoreException e) {
                throw new IOException(origin + " cannot be read: " + e.getMessage(), e);
            }
        }
        if (trusted.isEmpty()) {
            throw new IOException(origin + " holds no trusted certificate: add one with keytool -importcert");
        }
        return trusted;
    }

    private static List<String> aliases(KeyStore store, String origin) throws IOException {
        try {
            return Collections.list(store.aliases());
        } catch (KeyStoreException e) {
            throw new IOException(origin + " has not been loaded", e);
        }
    }
}
