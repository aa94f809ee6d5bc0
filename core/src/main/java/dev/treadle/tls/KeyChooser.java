package dev.treadle.tls;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the certificate for a handshake. JSSE asks for one key type after another and takes the first answer, so the
 * name decides first, and a type that the name has no certificate for gets none. An alias is an index.
 */
final class KeyChooser extends X509ExtendedKeyManager {
    private final List<Identity> identities;
    private final Map<String, List<Integer>> byName = new HashMap<>();

    /** The first certificate, and its twins of other key types. */
    private final List<Integer> fallback = new ArrayList<>();

    KeyChooser(List<Identity> identities) {
        this.identities = identities;
        for (int i = 0; i < identities.size(); i++) {
            Identity identity = identities.get(i);
            for (String name : identity.names()) {
                byName.computeIfAbsent(name, _ -> new ArrayList<>()).add(i);
            }
            if (i == 0
                    || (!identity.names().isEmpty()
                            && identity.names().equals(identities.getFirst().names()))) {
                fallback.add(i);
            }
        }
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
        for (int index : candidates(engine)) {
            if (identities.get(index).key().getAlgorithm().equals(keyType)) {
                return Integer.toString(index);
            }
        }
        return null;
    }

    private List<Integer> candidates(SSLEngine engine) {
        if (engine.getHandshakeSession() instanceof ExtendedSSLSession session) {
            for (SNIServerName requested : session.getRequestedServerNames()) {
                if (requested instanceof SNIHostName host) {
                    return candidates(host.getAsciiName().toLowerCase(Locale.ROOT));
                }
            }
        }
        return fallback;
    }

    private List<Integer> candidates(String host) {
        List<Integer> exact = byName.get(host);
        if (exact != null) {
            return exact;
        }
        // A wildcard stands for exactly one label (RFC 9525 §6.3).
        int dot = host.indexOf('.');
        return dot < 0 ? fallback : byName.getOrDefault("*" + host.substring(dot), fallback);
    }

    /** A server that names its authorities gets a certificate from one of them, or none (RFC 8446 §4.4.2.3). */
    @Override
    public @Nullable String chooseEngineClientAlias(
            String[] keyTypes, Principal @Nullable [] issuers, SSLEngine engine) {
        List<Principal> accepted = issuers == null ? List.of() : Arrays.asList(issuers);
        for (int i = 0; i < identities.size(); i++) {
            Identity identity = identities.get(i);
            if (Arrays.asList(keyTypes).contains(identity.key().getAlgorithm())
                    && (accepted.isEmpty() || isVouchedFor(identity, accepted))) {
                return Integer.toString(i);
            }
        }
        return null;
    }

    private static boolean isVouchedFor(Identity identity, List<Principal> authorities) {
        return identity.chain().stream()
                .anyMatch(certificate -> authorities.contains(certificate.getIssuerX500Principal())
                        || authorities.contains(certificate.getSubjectX500Principal()));
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return identities.get(Integer.parseInt(alias)).chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return identities.get(Integer.parseInt(alias)).key();
    }

    // The rest serve sockets, and the context that holds this chooser only ever makes engines.

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal @Nullable [] issuers, Socket socket) {
        return null;
    }

    @Override
    public @Nullable String chooseClientAlias(String[] keyTypes, Principal @Nullable [] issuers, Socket socket) {
        return null;
    }

    @Override
    public String @Nullable [] getServerAliases(String keyType, Principal @Nullable [] issuers) {
        return null;
    }

    @Override
    public String @Nullable [] getClientAliases(String keyType, Principal @Nullable [] issuers) {
        return null;
    }
}
