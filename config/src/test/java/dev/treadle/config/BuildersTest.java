package dev.treadle.config;

import static dev.treadle.config.Loaded.fault;
import static dev.treadle.config.Loaded.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BuildersTest {
    @TempDir
    Path folder;

    private static String get(Configuration config, String scheme, Handler handler) throws IOException {
        try (Server server = config.server().port(0).handler(handler).start();
                Client client = config.client().build()) {
            return client.send(Request.get(scheme + "://127.0.0.1:" + server.port())
                            .withHeader("X-Forwarded-For", "192.0.2.9"))
                    .body()
                    .text();
        }
    }

    @ParameterizedTest
    @CsvSource({"platform,false", "PLATFORM,false", "virtual,true", "'',true"})
    void onePropertyChoosesTheKindOfThread(String execution, String virtual) throws IOException {
        Configuration config = given("treadle.server.execution=" + execution, "treadle.server.threads=3");
        assertThat(get(
                        config,
                        "http",
                        _ -> Response.text("" + Thread.currentThread().isVirtual())))
                .isEqualTo(virtual);
    }

    @Test
    void theConfigurationOverridesAServersOwnDefaults() throws IOException {
        try (Server server = given("treadle.server.max-requests=7")
                .server(defaults -> defaults.maxRequests(1).maxStreams(2))
                .port(0)
                .handler(_ -> Response.text(""))
                .start()) {
            assertThat(server.requests().concurrency()).isEqualTo(7);
            assertThat(server.streams().concurrency()).isEqualTo(2);
        }
    }

    @Test
    void loadingMakesNoFileAndNoPoolButTheServerDoes() throws IOException {
        Path log = folder.resolve("access.log");
        Configuration config = given(
                "treadle.server.access-log=" + log,
                "treadle.server.access-log-format=json",
                "treadle.server.trusted-proxies=127.0.0.1, ::1",
                "treadle.server.execution=platform",
                "treadle.server.threads=77",
                "treadle.limits.unused.concurrency=77",
                "treadle.client.version=HTTP/2");
        assertThat(log).doesNotExist();
        assertThat(Limit.all()).noneMatch(limit -> limit.concurrency() == 77);
        assertThat(get(
                        config,
                        "http",
                        request -> Response.text(request.version().name())))
                .isEqualTo("HTTP_2");
        assertThat(Files.readString(log)).startsWith("{").contains("192.0.2.9");
    }

    @Test
    void aNamedClientAddsToTheSharedSettingsAndCanUndoThem() throws IOException {
        Handler agent = request -> Response.text(
                request.path() + " " + request.header("User-Agent").orElseThrow());
        try (Server server = Server.builder().port(0).handler(agent).start()) {
            Configuration config = given(
                    "treadle.client.user-agent=shop",
                    "treadle.clients.billing.base-uri=" + server.uri().resolve("/billing"),
                    "treadle.clients.stock.base-uri=" + server.uri(),
                    "treadle.clients.stock.user-agent=");
            try (Client billing = config.client("billing").build();
                    Client stock = config.client("stock").build()) {
                assertThat(billing.send(Request.get("/7")).body().text()).isEqualTo("/billing/7 shop");
                assertThat(stock.send(Request.get("/7")).body().text()).isEqualTo("/7 Treadle");
            }
            assertThat(fault(() -> config.client("mail")))
                    .isEqualTo("no key starts with treadle.clients.mail.; the names there are [billing, stock]");
        }
    }

    @Test
    void keysOverrideALimitsOwnDefaults() {
        Configuration config = given(
                "treadle.limits.db.queue=7",
                "treadle.limits.api.adaptive-min=30",
                "treadle.limits.api.adaptive-max=30");
        Limit db = config.limit("db", limit -> limit.concurrency(2).queue(1));
        assertThat(db.name()).isEqualTo("db");
        assertThat(db.concurrency()).isEqualTo(2);
        assertThat(db.queue()).isEqualTo(7);
        assertThat(config.limit("api").concurrency()).isEqualTo(30);
        assertThat(fault(() -> config.limit("db"))).endsWith("concurrency or adaptive-max must be set");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            server.port=70000                          | is not between 0 and 65535
            server.host=localhost:8080                 | with no port
            server.threads=0                           | is not at least 1
            server.execution=loom                      | one of virtual, platform
            server.http2=maybe                         | true or false
            server.max-requests=0                      | maxRequests
            server.max-requests=1,000                  | a whole number
            server.max-head-bytes=4GiB                 | under 2GiB
            server.trusted-proxies=10.0.0.0/33         | 10.0.0.0/33
            server.access-log=true                     | a file, stdout or none
            server.access-log=/no/such/folder/a.log    | cannot be written
            server.tls.certificate=no.pem              | no.pem is not a file that can be read
            server.tls.certificate=pom.xml             | pom.xml
            server.tls.key=-----BEGIN hunter2          | is not a file
            server.tls.password=hunter2                | tls.certificate is missing
            server.tls.protocols=SSLv3                 | protocols must be from
            client.base-uri=https://me:hunter2@example | ''
            client.proxy=http://me:hunter2@example:1   | credentials go in proxy-user
            client.proxy-password=hunter2              | proxy-user must be set
            clients.billing.adaptive-calls=513         | 512
            limits.db.queue=-1                         | queue
            limits.db.adaptive-min=2                   | adaptive-max is missing
            """)
    void aBadValueStopsTheStartAndNamesItsKeyButNoSecret(String pair, String problem) {
        assertThat(fault(() -> given("treadle." + pair)))
                .startsWith("treadle." + pair.substring(0, pair.indexOf('=')) + " (from the given map): ")
                .contains(problem)
                .doesNotContain("hunter2");
    }

    @Test
    void tlsComesFromStoresOrPemFiles() throws Exception {
        Path store = folder.resolve("keys.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        Process making = new ProcessBuilder(
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-storepass",
                        "pa$$word",
                        "-keystore",
                        store.toString())
                .start();
        assertThat(making.waitFor()).isZero();
        char[] password = "pa$$word".toCharArray();
        KeyStore keys = KeyStore.getInstance(store.toFile(), password);
        Path certificate = pem("CERTIFICATE", keys.getCertificate("mykey").getEncoded());
        Path key = pem("PRIVATE KEY", keys.getKey("mykey", password).getEncoded());
        String[] pairs = {
            "treadle.server.tls.certificate=" + certificate,
            "treadle.server.tls.key=" + key,
            "treadle.server.tls.trust=" + certificate,
            "treadle.server.tls.client-auth=required",
            "treadle.client.tls.trust=" + certificate,
            "treadle.client.tls.password=pa$$word",
            "treadle.client.tls.key-store=" + store
        };
        Handler version = request -> Response.text(request.version().name());
        assertThat(get(given(pairs), "https", version)).isEqualTo("HTTP_2");

        pairs[5] = "treadle.client.tls.password=hunter2";
        assertThat(fault(() -> given(pairs)))
                .contains("treadle.client.tls.key-store", "password")
                .doesNotContain("hunter2");
        pairs[5] = "treadle.client.tls.password=";
        pairs[6] = "treadle.client.tls.key-store=none";
        assertThatThrownBy(() -> get(given(pairs), "https", version)).isInstanceOf(IOException.class);
    }

    private Path pem(String label, byte[] der) throws IOException {
        return Files.writeString(
                folder.resolve(label + ".pem"),
                "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(der) + "\n-----END " + label
                        + "-----\n");
    }
}
