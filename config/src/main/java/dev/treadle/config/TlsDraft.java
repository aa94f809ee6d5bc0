package dev.treadle.config;

import static dev.treadle.config.Setting.Type.DURATION;
import static dev.treadle.config.Setting.Type.FILE;
import static dev.treadle.config.Setting.Type.LIST;
import static dev.treadle.config.Setting.Type.SECRET;
import static dev.treadle.config.Setting.Type.oneOf;

import dev.treadle.tls.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The TLS settings that a server and a client share. Any of them turns TLS on. */
final class TlsDraft {
    private static final String ALL = "tls\\..*";

    private final Tls.Builder builder = Tls.builder();
    private boolean used;
    private @Nullable Path certificate;
    private @Nullable Path key;
    private @Nullable Path keyStore;
    private @Nullable Path trust;
    private @Nullable Path trustStore;
    private @Nullable String password;
    private String trustPassword = "";

    static Stream<Setting<TlsDraft>> settings(boolean server) {
        Stream<Setting<TlsDraft>> shared = Stream.of(
                of(
                        "certificate",
                        FILE,
                        "none",
                        "A PEM file with the chain, and perhaps the key.",
                        (draft, path) -> draft.certificate = path),
                of("key", FILE, "none", "A PEM file with the key.", (draft, path) -> draft.key = path),
                of(
                        "key-store",
                        FILE,
                        "none",
                        "A PKCS12 or JKS file, in place of those two.",
                        (draft, path) -> draft.keyStore = path),
                of(
                        "password",
                        SECRET,
                        "none",
                        "The password of the key or the key store.",
                        (draft, text) -> draft.password = text),
                of(
                        "trust",
                        FILE,
                        "the JDK's",
                        "A PEM file with the certificates to trust.",
                        (draft, path) -> draft.trust = path),
                of(
                        "trust-store",
                        FILE,
                        "none",
                        "A PKCS12 or JKS file with them.",
                        (draft, path) -> draft.trustStore = path),
                of(
                        "trust-store-password",
                        SECRET,
                        "none",
                        "Its password.",
                        (draft, text) -> draft.trustPassword = text),
                of(
                        "protocols",
                        LIST,
                        "TLSv1.3, TLSv1.2",
                        "The versions of TLS.",
                        (draft, names) -> draft.builder.protocols(names)),
                of(
                        "ciphers",
                        LIST,
                        "those of AES-GCM and ChaCha20",
                        "Cipher suites, by their IANA names.",
                        (draft, names) -> draft.builder.ciphers(names)),
                of(
                        "reload-interval",
                        DURATION,
                        "1s",
                        "How often the files are looked at; 0 for never.",
                        (draft, time) -> draft.builder.reloadInterval(time)));
        return !server
                ? shared
                : Stream.concat(
                        shared,
                        Stream.of(of(
                                "client-auth",
                                oneOf("none", "optional", "required"),
                                "none",
                                "Whether clients are asked for a certificate.",
                                (draft, mode) -> draft.builder.clientAuth(
                                        Tls.ClientAuth.valueOf(mode.toUpperCase(Locale.ROOT))))));
    }

    private static <V> Setting<TlsDraft> of(
            String name, Setting.Type<V> type, String byDefault, String meaning, BiConsumer<TlsDraft, V> set) {
        return Setting.of("tls." + name, type, byDefault, meaning, set.andThen((draft, _) -> draft.used = true));
    }

    Optional<Tls> finish(boolean needsKey) {
        if (!used) {
            return Optional.empty();
        }
        if (certificate == null && (key != null || (needsKey && keyStore == null))) {
            throw new Conflict(ALL, "tls.certificate is missing");
        }
        if (certificate != null && password == null) {
            builder.pem(certificate, Objects.requireNonNullElse(key, certificate));
        } else if (certificate != null && password != null) {
            builder.pem(certificate, Objects.requireNonNullElse(key, certificate), password.toCharArray());
        }
        if (keyStore != null) {
            builder.keyStore(keyStore, Objects.requireNonNullElse(password, "").toCharArray());
        }
        if (trust != null) {
            builder.trust(trust);
        }
        if (trustStore != null) {
            builder.trustStore(trustStore, trustPassword.toCharArray());
        }
        try {
            return Optional.of(builder.build());
        } catch (IOException | IllegalArgumentException | IllegalStateException e) {
            throw new Conflict(ALL, String.valueOf(e.getMessage()));
        }
    }
}
