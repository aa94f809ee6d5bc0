package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import jakarta.servlet.RequestDispatcher;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.web.error.ErrorPage;

class ForwardedHeadersTest {
    private static final String ON = "server.request.header.forwarded.strategy=web-server";
    private static final String PREFIX = "server.request.header.forwarded.use-prefix=true";
    private static final String[] CLAIMS = {
        "X-Forwarded-For: 192.0.2.1, 203.0.113.7",
        "X-Forwarded-Proto: https",
        "X-Forwarded-Host: x.test",
        "X-Forwarded-Port: 8443",
        "X-Forwarded-Prefix: /outer",
        "X-Real-IP: 192.0.2.3",
        "Forwarded: for=192.0.2.2;proto=https;host=f.test"
    };
    private static final String UNCHANGED = "127.0.0.1 http://inner:8080/a";
    private static final String FORWARDED = "203.0.113.7 https://x.test:8443/a";
    private static final Page ORIGIN = (request, _) -> request.getRemoteAddr() + " " + request.getRequestURL();

    @RegisterExtension
    final BootServers servers = new BootServers();

    private String seenWith(String... properties) throws IOException {
        return servers.start(ORIGIN, properties).get("/a", CLAIMS).body();
    }

    @Test
    void theyCountOnlyOnceTheyAreTurnedOn() throws Exception {
        assertThat(seenWith()).isEqualTo(UNCHANGED);
        assertThat(seenWith(ON)).isEqualTo(FORWARDED);
        assertThat(seenWith("server.forward-headers-strategy=native")).isEqualTo(FORWARDED);
        assertThat(seenWith("spring.main.cloud-platform=kubernetes")).isEqualTo(FORWARDED);
    }

    @Test
    void theStandardHeaderCountsInPlaceOfTheOthers() throws Exception {
        assertThat(seenWith(ON, "server.request.header.forwarded.naming=rfc-7239"))
                .isEqualTo("192.0.2.2 https://f.test/a");
    }

    @Test
    void httpsWithNoPortIsOn443() throws Exception {
        Running server = servers.start((request, _) -> request.isSecure() + " " + request.getServerPort(), ON);
        assertThat(server.get("/", "X-Forwarded-Proto: https").body()).isEqualTo("true 443");
        assertThat(server.get("/").body()).isEqualTo("false 8080");
    }

    @Test
    void aPeerThatIsNotListedIsNotBelieved() throws Exception {
        assertThat(seenWith(
                        ON,
                        PREFIX,
                        "treadle.server.trusted-proxies=10.0.0.0/8",
                        "server.tomcat.remoteip.internal-proxies=.*"))
                .isEqualTo(UNCHANGED);
        assertThat(seenWith(ON, "server.tomcat.remoteip.internal-proxies=10.0.0.0/8, ::1/128"))
                .isEqualTo(UNCHANGED);
        assertThat(seenWith(ON, "server.tomcat.remoteip.internal-proxies=10\\.\\d{1,3}\\..*"))
                .isEqualTo(UNCHANGED);
        assertThat(seenWith(ON, "server.tomcat.remoteip.internal-proxies=")).isEqualTo(UNCHANGED);
    }

    @Test
    void tomcatsProxiesAreRangesOrARegularExpression() throws Exception {
        assertThat(seenWith(ON, "server.tomcat.remoteip.internal-proxies=127\\.0\\.0\\.\\d{1,3}"))
                .isEqualTo(FORWARDED);
        assertThat(seenWith(ON, "server.tomcat.remoteip.trusted-proxies=203\\.0\\..*"))
                .startsWith("192.0.2.1 ");
        assertThat(seenWith(ON, "server.tomcat.remoteip.trusted-proxies=203.0.113.0/24"))
                .startsWith("192.0.2.1 ");
    }

    @Test
    void namingTomcatsHeaderTurnsThemOnAndReplacesTheUsualOne() throws Exception {
        assertThat(seenWith("server.tomcat.remoteip.remote-ip-header=X-Real-IP", "server.tomcat.remoteip.host-header="))
                .isEqualTo("192.0.2.3 https://inner:8443/a");
    }

    @Test
    void aPrefixReplacesTheContextPathInEveryKindOfDispatch() throws Exception {
        Running server = servers.start(
                BootServers.customizing(factory -> factory.addErrorPages(new ErrorPage("/end"))),
                (request, response) -> {
                    switch (request.getPathInfo()) {
                        case "/forward" -> request.getRequestDispatcher("/end").forward(request, response);
                        case "/async" -> request.startAsync(request, response).dispatch("/end");
                        case "/error" -> response.sendError(400);
                        default -> {
                            return request.getContextPath() + " " + request.getRequestURI() + " "
                                    + request.getRequestURL();
                        }
                    }
                    return null;
                },
                ON,
                PREFIX,
                "server.servlet.context-path=/shop");
        for (String path : List.of("/end", "/forward", "/async", "/error")) {
            assertThat(server.get("/shop" + path, CLAIMS).body())
                    .as(path)
                    .isEqualTo("/outer /outer/end https://x.test:8443/outer/end");
        }
        assertThat(server.get("/shop/end").body()).isEqualTo("/shop /shop/end http://inner:8080/shop/end");
    }

    @Test
    void anErrorPageSeesThePrefixInThePathThatFailed() throws Exception {
        Running server = servers.start(
                BootServers.customizing(factory -> factory.addErrorPages(new ErrorPage("/error"))),
                (request, response) -> {
                    Object failed = request.getAttribute(RequestDispatcher.ERROR_REQUEST_URI);
                    if (failed == null) {
                        response.sendError(404);
                    }
                    return failed;
                },
                ON,
                PREFIX);
        assertThat(server.get("/missing", CLAIMS).body()).isEqualTo("/outer/missing");
    }
}
