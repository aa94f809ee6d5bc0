package dev.treadle.tls;

import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import javax.security.auth.x500.X500Principal;

/** A private key, the chain that vouches for it (leaf first), and the leaf's DNS names in lower case. */
record Identity(PrivateKey key, List<X509Certificate> chain, Set<String> names) {
    private static final Log LOG = new Log("dev.treadle.tls");
    private static final Integer DNS_NAME = 2; // RFC 5280 §4.2.1.6

    /** Finds the key's certificate and puts the others in order behind it. The origins are for messages. */
    static Identity of(PrivateKey key, String keyOrigin, List<X509Certificate> certificates, String chainOrigin)
            throws IOException {
        Predicate<PublicKey> isPair = pairing(key, keyOrigin);
        X509Certificate leaf = certificates.stream()
                .filter(certificate -> isPair.test(certificate.getPublicKey()))
                .findFirst()
                .orElseThrow(() -> new IOException(keyOrigin + " does not match the certificate "
                        + subject(certificates.getFirst()) + (certificates.size() > 1 ? " or any other" : "") + " in "
                        + chainOrigin));
        Identity identity = new Identity(key, ordered(leaf, certificates), names(leaf, chainOrigin));
        identity.chain.forEach(certificate -> warnUnlessValid(certificate, chainOrigin));
        return identity;
    }

    private static Predicate<PublicKey> pairing(PrivateKey key, String origin) throws IOException {
        if (key instanceof RSAKey rsa) {
            return candidate ->
                    candidate instanceof RSAKey other && other.getModulus().equals(rsa.getModulus());
        }
        // Other private keys do not show their public half, and one in a token shows nothing. A signature tells.
        String algorithm = switch (key.getAlgorithm()) {
            case "EC" -> "SHA256withECDSA";
            case "RSA" -> "SHA256withRSA";
            case "EdDSA" -> "EdDSA";
            default -> throw new IOException(origin + " is " + key.getAlgorithm() + ", not RSA, EC or EdDSA");
        };
        try {
            Signature signer = Signature.getInstance(algorithm);
            signer.initSign(key);
            signer.update((byte) 0);
            byte[] signature = signer.sign();
            return candidate -> verifies(candidate, algorithm, signature);
        } catch (GeneralSecurityException e) {
            throw new IOException(origin + " cannot sign: " + e.getMessage(), e);
        }
    }

    private static boolean verifies(PublicKey key, String algorithm, byte[] signature) {
        try {
            Signature verifier = Signature.getInstance(algorithm);
            verifier.initVerify(key);
            verifier.update((byte) 0);
            return verifier.verify(signature);
        } catch (GeneralSecurityException _) {
            return false;
        }
    }

    /** Each certifies the one before it (RFC 5246 §7.4.2). Any others, such as cross-signed ones, come last. */
    private static List<X509Certificate> ordered(X509Certificate leaf, List<X509Certificate> certificates) {
        Set<X509Certificate> rest = new LinkedHashSet<>(certificates);
        List<X509Certificate> chain = new ArrayList<>();
        Optional<X509Certificate> next = Optional.of(leaf);
        while (next.isPresent()) {
            chain.add(next.get());
            rest.remove(next.get());
            X500Principal issuer = next.get().getIssuerX500Principal();
            next = rest.stream()
                    .filter(other -> other.getSubjectX500Principal().equals(issuer))
                    .findFirst();
        }
        chain.addAll(rest);
        return List.copyOf(chain);
    }

    /** The common name is not a host name (RFC 9525 §2). */
    private static Set<String> names(X509Certificate leaf, String origin) throws IOException {
        Collection<List<?>> alternatives;
        try {
            alternatives = leaf.getSubjectAlternativeNames();
        } catch (CertificateParsingException e) {
            throw new IOException(origin + " holds a certificate with unreadable names: " + e.getMessage(), e);
        }
        Set<String> names = new HashSet<>();
        if (alternatives != null) {
            for (List<?> name : alternatives) {
                if (DNS_NAME.equals(name.get(0)) && name.get(1) instanceof String dns) {
                    names.add(dns.toLowerCase(Locale.ROOT));
                }
            }
        }
        return Set.copyOf(names);
    }

    /** Only a warning: a server that refuses to start cannot answer the challenge that would renew it. */
    @SuppressWarnings("JavaUtilDate")
    private static void warnUnlessValid(X509Certificate certificate, String origin) {
        Instant now = Instant.now();
        Instant from = certificate.getNotBefore().toInstant();
        Instant until = certificate.getNotAfter().toInstant();
        if (now.isAfter(until) || now.isBefore(from)) {
            LOG.log(
                    Level.WARNING,
                    "the certificate " + subject(certificate) + " in " + origin
                            + (now.isAfter(until) ? " expired at " + until : " is not valid before " + from));
        }
    }

    private static String subject(X509Certificate certificate) {
        return Log.quote(certificate.getSubjectX500Principal().getName());
    }

    /** Leaves out the key. */
    @Override
    public String toString() {
        return subject(chain.getFirst());
    }
}
