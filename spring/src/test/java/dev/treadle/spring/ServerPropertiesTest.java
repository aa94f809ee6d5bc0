package dev.treadle.spring;

import static dev.treadle.spring.BootServers.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import dev.treadle.server.Server;
import dev.treadle.spring.BootServers.Answer;
import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletContext;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.web.error.ErrorPage;
import org.springframework.http.HttpStatus;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ServerPropertiesTest {
    @RegisterExtension
    final BootServers servers = new BootServers();

    @Test
    void itListensOnTheAddressThatIsSet() {
        Running server = servers.start(HELLO);
        assertThat(server.web().server().orElseThrow().addresses())
                .containsExactly(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), server.port()));
    }

    @Test
    void withNoAddressItListensOnEveryInterface() throws Exception {
        Running server = servers.start(
                BootServers.customizing(factory -> factory.setAddress(null)), (request, _) -> request.getRemoteAddr());
        var address = (InetSocketAddress)
                server.web().server().orElseThrow().addresses().getFirst();
        assertThat(address.getAddress().isAnyLocalAddress()).isTrue();
        assertThat(server.get("/").body()).isEqualTo("127.0.0.1");
    }

    @Test
    void theApplicationIsUnderItsContextPath() throws Exception {
        Running server = servers.start(
                (request, _) -> request.getContextPath() + " " + request.getPathInfo(),
                "server.servlet.context-path=/shop");
        assertThat(server.get("/shop/cart").body()).isEqualTo("/shop /cart");
        assertThat(server.get("/cart").status()).isEqualTo(404);
        assertThat(server.get("/shop").header("Location")).containsExactly("/shop/");
        assertThat(servers.log())
                .containsExactly("Treadle started on port " + server.port() + " (http) with context path '/shop'");
    }

    @Test
    void theServletContextHasItsSettings() {
        ServletContext context = servers.start(
                        HELLO,
                        "server.servlet.application-display-name=Shop",
                        "server.servlet.context-parameters.colour=green",
                        "server.mime-mappings.abc=text/x-abc",
                        "server.servlet.register-default-servlet=true")
                .context()
                .getServletContext();
        assertThat(context.getServletContextName()).isEqualTo("Shop");
        assertThat(context.getInitParameter("colour")).isEqualTo("green");
        assertThat(context.getMimeType("a.abc")).isEqualTo("text/x-abc");
        assertThat(context.getMimeType("a.wasm")).isEqualTo("application/wasm");
        assertThat(context.getServletRegistration("default")).isNotNull();
        assertThat(Path.of(context.getRealPath("/"))).isEmptyDirectory();
        assertThat(context.getAttribute("jakarta.websocket.server.ServerContainer"))
                .isNotNull();
    }

    @Test
    void aLocaleChoosesItsCharset() throws Exception {
        Running server = servers.start(
                (request, response) -> {
                    response.setLocale(Locale.of(request.getQueryString()));
                    return response.getCharacterEncoding();
                },
                "server.servlet.encoding.mapping.ja=Shift_JIS");
        assertThat(server.get("/?ja").body()).isEqualTo("Shift_JIS");
        assertThat(server.get("/?en").body()).isEqualTo("UTF-8");
    }

    @Test
    void theServerHeaderIsSentOnlyIfItIsSet() throws Exception {
        assertThat(servers.start(HELLO).get("/").header("Server")).isEmpty();
        assertThat(servers.start(HELLO, "server.server-header=Shop").get("/").header("Server"))
                .containsExactly("Shop");
    }

    @Test
    void theHeadIsBoundedByBootsSettingOnlyIfThatIsSet() throws Exception {
        String large = "X-Large: " + "x".repeat(20_000);
        assertThat(servers.start(HELLO).get("/", large).status()).isEqualTo(200);
        assertThat(servers.start(HELLO, "server.max-http-request-header-size=16KB")
                        .get("/", large)
                        .status())
                .isEqualTo(431);
        assertThat(servers.start(HELLO, "server.max-http-request-header-size=64KB")
                        .get("/" + "x".repeat(40_000))
                        .status())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"true, HTTP/2.0", "false, HTTP/1.1"})
    void cleartextHttp2NeedsToBeEnabled(boolean enabled, String protocol) throws Exception {
        Running server = servers.start((request, _) -> request.getProtocol(), "server.http2.enabled=" + enabled);
        try (HttpClient client = HttpClient.newHttpClient()) {
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.port()))
                    .build();
            client.send(request, HttpResponse.BodyHandlers.discarding()); // The first is the upgrade.
            assertThat(client.send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .isEqualTo(protocol);
        }
    }

    @Test
    void compressionFollowsTheSizeTheTypeAndTheAgent() throws Exception {
        Page page = (request, response) -> {
            response.setContentType(request.getParameter("type"));
            return "x".repeat(Integer.parseInt(request.getParameter("size")));
        };
        String gzip = "Accept-Encoding: gzip";
        assertThat(servers.start(page).get("/?type=text/html&size=5000", gzip).body())
                .hasSize(5000);
        Running server = servers.start(
                page,
                "server.compression.enabled=true",
                "server.compression.min-response-size=1000B",
                "server.compression.additional-mime-types=text/csv",
                "server.compression.excluded-user-agents=Old.*,Other");
        Answer packed = server.get("/?type=text/html&size=1000", gzip);
        assertThat(packed.header("Content-Encoding")).containsExactly("gzip");
        assertThat(new GZIPInputStream(new ByteArrayInputStream(packed.body().getBytes(StandardCharsets.ISO_8859_1))))
                .hasContent("x".repeat(1000));
        assertThat(server.get("/?type=text/csv&size=1000", gzip).header("Content-Encoding"))
                .containsExactly("gzip");
        assertThat(server.get("/?type=text/html&size=999", gzip).body()).hasSize(999);
        assertThat(server.get("/?type=text/calendar&size=1000", gzip).body()).hasSize(1000);
        assertThat(server.get("/?type=text/html&size=1000", gzip, "User-Agent: Old/1")
                        .body())
                .hasSize(1000);
    }

    @Test
    void errorPagesAreChosenByExceptionThenStatus() throws Exception {
        Running server = servers.start(
                BootServers.customizing(factory -> factory.addErrorPages(
                        new ErrorPage("/any"),
                        new ErrorPage(HttpStatus.GONE, "/gone"),
                        new ErrorPage(IOException.class, "/io"))),
                (request, response) -> {
                    if (request.getDispatcherType() == DispatcherType.ERROR) {
                        return request.getPathInfo();
                    }
                    if (request.getQueryString() == null) {
                        throw new FileNotFoundException("expected");
                    }
                    response.sendError(Integer.parseInt(request.getQueryString()));
                    return null;
                });
        assertThat(server.get("/").body()).isEqualTo("/io");
        assertThat(server.get("/?410").body()).isEqualTo("/gone");
        assertThat(server.get("/?403").body()).isEqualTo("/any");
    }

    @Test
    void treadlesOwnSettingsApply(@TempDir Path folder) throws Exception {
        Path log = folder.resolve("new/access.log");
        Running server = servers.start(
                (request, _) -> request.getParameterMap().size(),
                "treadle.server.max-requests=7",
                "treadle.server.max-streams=5",
                "treadle.server.max-header-count=4",
                "treadle.server.max-form-fields=2",
                "treadle.server.access-log=" + log,
                "treadle.server.access-log-format=json");
        Server running = server.web().server().orElseThrow();
        assertThat(running.requests().concurrency()).isEqualTo(7);
        assertThat(running.streams().concurrency()).isEqualTo(5);
        assertThat(server.get("/", "A: 1", "B: 2", "C: 3", "D: 4").status()).isEqualTo(431);
        assertThat(server.post("application/x-www-form-urlencoded", "a=1&b=2").body())
                .isEqualTo("2");
        assertThat(server.post("application/x-www-form-urlencoded", "a=1&b=2&c=3")
                        .status())
                .isEqualTo(413);
        server.context().close();
        assertThat(Files.readAllLines(log)).hasSize(3).allMatch(line -> line.startsWith("{"));
    }

    @Test
    void aMisspelledSettingFailsTheStart() {
        assertThatException()
                .isThrownBy(() -> servers.start(HELLO, "treadle.server.max-request=7"))
                .withStackTraceContaining("treadle.server.max-request]");
    }

    @Test
    void anIdeFindsADescriptionOfEveryProperty() throws Exception {
        URI classes = ServerSettings.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI();
        JsonNode properties = JsonMapper.shared()
                .readTree(Path.of(classes).resolve("META-INF/spring-configuration-metadata.json"))
                .get("properties");
        assertThat(properties.values())
                .allSatisfy(property -> assertThat(property.path("description").asString(""))
                        .as("%s", property)
                        .isNotBlank())
                .extracting(property -> property.get("name").asString())
                .containsAll(keys("treadle.server.", ServerSettings.class))
                // The processor does not look into the values of a map, so these are written by hand.
                .containsAll(keys("treadle.limits.paths.*.", LimitSettings.OfPath.class))
                .containsAll(keys("treadle.limits.data-sources.*.", LimitSettings.OfDataSource.class));
    }

    private static List<String> keys(String prefix, Class<? extends Record> settings) {
        return Arrays.stream(settings.getRecordComponents())
                .map(component -> prefix + DataObjectPropertyName.toDashedForm(component.getName()))
                .toList();
    }
}
