package dev.treadle.server;

import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpClient;
import javax.net.ssl.SSLContext;

/** A way for the JDK's client to reach a server. Every {@link Contract} runs once for each. */
enum Transport {
    HTTP_1_1(HttpClient.Version.HTTP_1_1, false),
    HTTP_2(HttpClient.Version.HTTP_2, false),
    HTTP_1_1_TLS(HttpClient.Version.HTTP_1_1, true),
    HTTP_2_TLS(HttpClient.Version.HTTP_2, true);

    private static final TestAuthority AUTHORITY = TestAuthority.create();
    private static final Tls KEYS = keys();
    private static final SSLContext TRUST = AUTHORITY.clientContext();

    final HttpClient.Version version;
    final boolean secure;

    Transport(HttpClient.Version version, boolean secure) {
        this.version = version;
        this.secure = secure;
    }

    private static Tls keys() {
        try {
            return AUTHORITY.issue("localhost", "127.0.0.1").tls().build();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    ServerBuilder server() {
        ServerBuilder server = Server.builder().port(0);
        return secure ? server.tls(KEYS) : server;
    }

    HttpClient client() {
        return HttpClient.newBuilder()
                .version(version)
                .sslContext(TRUST)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }
}
