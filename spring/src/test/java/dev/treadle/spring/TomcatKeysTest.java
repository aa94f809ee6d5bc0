package dev.treadle.spring;

import static dev.treadle.spring.BootServers.HELLO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class TomcatKeysTest {
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final String WARNING = "These properties have no effect on Treadle: ";
    private static final Page FIELDS = (request, _) -> request.getParameterMap().size();

    @RegisterExtension
    final BootServers servers = new BootServers();

    private Running start(Page page, String... keys) {
        return servers.start(
                page, Arrays.stream(keys).map(key -> "server.tomcat." + key).toArray(String[]::new));
    }

    private List<String> listed() {
        return servers.log().stream().filter(line -> line.startsWith(WARNING)).toList();
    }

    @Test
    void thoseWithNoEquivalentAreListedOnce() {
        start(
                HELLO,
                "threads.max=50",
                "acceptCount=5",
                "uri-encoding=ISO-8859-1",
                "max-part-count=10",
                "max-keep-alive-requests=100",
                "connection-timeout=5s");
        assertThat(listed())
                .containsExactly(WARNING + "server.tomcat.acceptCount, server.tomcat.max-keep-alive-requests, "
                        + "server.tomcat.threads.max, server.tomcat.uri-encoding");
    }

    @Test
    void thoseThatAskForWhatIsSoAnywayAreNot() throws Exception {
        Running server = start(
                (request, _) -> request.getPathInfo() + " " + request.getParameter("q"),
                "uri-encoding=utf-8",
                "max-keep-alive-requests=-1",
                "relaxed-query-chars=|,{,},[,],\\",
                "relaxed-path-chars[0]=|",
                "relaxed-path-chars[1]=^",
                "max-http-form-post-size=0",
                "max-swallow-size=-1");
        assertThat(listed()).isEmpty();
        String all = "\"<>[]^`{|}";
        assertThat(server.get("/" + all + "?q=\\" + all).body()).isEqualTo("/" + all + " \\" + all);
    }

    @Test
    void anEnvironmentVariableIsHonouredAndNotListed() {
        Running server = servers.start(
                context -> context.getEnvironment()
                        .getPropertySources()
                        .addLast(new SystemEnvironmentPropertySource(
                                "test-systemEnvironment", Map.of("SERVER_TOMCAT_MAX_CONNECTIONS", "33"))),
                HELLO);
        assertThat(server.web().server().orElseThrow().requests().concurrency()).isEqualTo(33);
        assertThat(listed()).isEmpty();
    }

    @Test
    void treadlesOwnSettingWins() {
        Running server = servers.start(HELLO, "server.tomcat.max-connections=33", "treadle.server.max-requests=44");
        assertThat(server.web().server().orElseThrow().requests().concurrency()).isEqualTo(44);
    }

    @Test
    void formsAreBounded() throws Exception {
        Running server = start(FIELDS, "max-parameter-count=2", "max-part-count=50", "max-http-form-post-size=20B");
        assertThat(server.post(FORM, "a=1&b=2").body()).isEqualTo("2");
        assertThat(server.post(FORM, "a=1&b=2&c=3").status()).isEqualTo(413);
        assertThat(server.post(FORM, "a=" + "x".repeat(19)).status()).isEqualTo(413);
    }

    @Test
    void thePartCountLeavesAFormsFieldsAlone() throws Exception {
        Running server = start(FIELDS, "max-part-count=1");
        assertThat(server.post(FORM, "a=1&b=2").body()).isEqualTo("2");
    }

    @Test
    void theConnectionTimeoutClosesASilentConnection() throws Exception {
        try (Socket socket =
                BootServers.connect(start(HELLO, "connection-timeout=50ms").port())) {
            socket.setSoTimeout(20_000);
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void redirectsFollowTheirFlags() throws Exception {
        Running server = servers.start(
                (_, response) -> {
                    response.sendRedirect("/elsewhere");
                    return null;
                },
                "server.servlet.context-path=/shop",
                "server.tomcat.servlet.redirect-context-root=false",
                "server.tomcat.servlet.use-relative-redirects=false");
        assertThat(server.get("/shop").header("Location")).containsExactly("http://inner:8080/elsewhere");
    }

    @Test
    void theAccessLogIsWhereTomcatsWouldBeAndTheManagementPortHasItsOwn(@TempDir Path folder) throws Exception {
        String[] properties = {
            "server.tomcat.accesslog.enabled=true",
            "server.tomcat.basedir=" + folder,
            "server.tomcat.accesslog.pattern=%h %D"
        };
        Running main = servers.start(HELLO, properties);
        Running management = servers.start(context -> context.setServerNamespace("management"), HELLO, properties);
        main.get("/main");
        management.get("/health");
        main.context().close();
        management.context().close();
        assertThat(folder.resolve("logs/access_log.log"))
                .content()
                .contains("GET /main ")
                .hasLineCount(1);
        assertThat(folder.resolve("logs/management_access_log.log")).content().contains("GET /health ");
        assertThat(listed()).containsExactly(WARNING + "server.tomcat.accesslog.pattern");
    }
}
