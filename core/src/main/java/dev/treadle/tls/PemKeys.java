package dev.treadle.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a PEM private key in any of its forms, by way of PKCS#8, the only one that the JDK takes. */
final class PemKeys {
    private static final byte[] VERSION_0 = {Der.INTEGER, 1, 0};
    private static final byte[] RSA_ENCRYPTION = HexFormat.of().parseHex("06092a864886f70d0101010500");
    private static final byte[] EC_PUBLIC_KEY = HexFormat.of().parseHex("06072a8648ce3d0201");

    private PemKeys() {}

    /** Reads a key and its chain, which may be in one file. */
    static Identity identity(Content chainFile, Content keyFile, char @Nullable [] password) throws IOException {
        Pem chain = Pem.parse(chainFile);
        Pem key = Pem.parse(keyFile);
        if (chain.hasKey() && !key.hasKey()) {
            throw keyFile.error("holds no private key, but " + chainFile.path()
                    + " does: are they swapped? The certificate chain comes first, then the key");
        }
        List<X509Certificate> certificates = chain.certificates();
        return Identity.of(
                read(keyFile, key, password),
                "the private key in " + keyFile.path(),
                certificates,
                chainFile.path().toString());
    }

    private static PrivateKey read(Content file, Pem pem, char @Nullable [] password) throws IOException {
        Pem.Block block = pem.key();
        String dekInfo = block.dekInfo();
        boolean encrypted = dekInfo != null || block.label().equals("ENCRYPTED PRIVATE KEY");
        byte[] der = pem.decode(block);
        try {
            if (encrypted) {
                if (password == null) {
                    throw file.error("holds an encrypted private key, and no password was given");
                }
                der = dekInfo == null
                        ? KeyEncryption.decryptPkcs8(der, password)
                        : KeyEncryption.decryptTraditional(der, dekInfo, password);
            }
            return fromPkcs8(
                    switch (block.label()) {
                        case "PRIVATE KEY", "ENCRYPTED PRIVATE KEY" -> der;
                        case "RSA PRIVATE KEY" -> toPkcs8(der, RSA_ENCRYPTION);
                        case "EC PRIVATE KEY" -> toPkcs8(der, EC_PUBLIC_KEY, curve(der));
                        default -> throw new NoSuchAlgorithmException("the form " + block.label());
                    });
        } catch (NoSuchAlgorithmException e) {
            throw file.error("holds a private key that uses " + e.getMessage() + ", which is not supported");
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            // The cause is dropped, because a parser's message may quote the key. A wrong password can pass the
            // padding check, so it cannot be told from damage.
            throw file.error(
                    encrypted
                            ? "cannot be decrypted: the password is wrong, or the key is damaged"
                            : "is damaged: the " + block + " is no valid key");
        }
    }

    /** RFC 5915 §3. */
    private static byte[] curve(byte[] sec1) throws GeneralSecurityException {
        Der key = new Der(sec1).sequence();
        key.read(Der.INTEGER);
        key.read(Der.OCTET_STRING);
        return key.read(Der.CONTEXT_0);
    }

    /** RFC 5208 §5. */
    private static byte[] toPkcs8(byte[] key, byte[]... algorithm) {
        return Der.encode(
                Der.SEQUENCE, VERSION_0, Der.encode(Der.SEQUENCE, algorithm), Der.encode(Der.OCTET_STRING, key));
    }

    private static PrivateKey fromPkcs8(byte[] pkcs8) throws GeneralSecurityException {
        Der info = new Der(pkcs8).sequence();
        info.read(Der.INTEGER);
        Der algorithm = info.sequence();
        String oid = algorithm.oid();
        String name = switch (oid) {
            case "1.2.840.113549.1.1.1" -> "RSA";
            case "1.2.840.113549.1.1.10" -> "RSASSA-PSS";
            case "1.2.840.10045.2.1" -> "EC";
            case "1.3.101.112", "1.3.101.113" -> "EdDSA";
            default -> throw new NoSuchAlgorithmException("the algorithm " + oid + " (not RSA, EC or EdDSA)");
        };
        if (name.equals("EC") && !algorithm.nextIs(Der.OID)) {
            throw new NoSuchAlgorithmException("explicit curve parameters");
        }
        return KeyFactory.getInstance(name).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
    }
}
