package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.spring.BootServers.Answer;
import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import jakarta.servlet.http.HttpSession;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.web.server.servlet.CookieSameSiteSupplier;

class ServerSessionsTest {
    private static final Page COUNT = (request, _) -> {
        HttpSession session = request.getSession();
        int visits = session.getAttribute("visits") instanceof Integer before ? before + 1 : 1;
        session.setAttribute("visits", visits);
        return visits;
    };

    @RegisterExtension
    final BootServers servers = new BootServers();

    @ParameterizedTest
    @CsvSource({"5m, 300", "10s, 60", "0, 0"})
    void theTimeoutIsInWholeMinutes(String timeout, String seconds) throws Exception {
        Running server = servers.start(
                (request, _) -> Math.max(0, request.getSession().getMaxInactiveInterval()),
                "server.servlet.session.timeout=" + timeout);
        assertThat(server.get("/").body()).isEqualTo(seconds);
    }

    @Test
    void theCookieHasItsSettings() throws Exception {
        String cookie = "server.servlet.session.cookie.";
        Running server = servers.start(
                COUNT,
                cookie + "name=SID",
                cookie + "domain=shop.test",
                cookie + "path=/cart",
                cookie + "http-only=false",
                cookie + "secure=true",
                cookie + "max-age=1h",
                cookie + "same-site=strict",
                cookie + "partitioned=true");
        Answer first = server.get("/");
        assertThat(first.header("Set-Cookie").getFirst().split("; "))
                .contains("Domain=shop.test", "Path=/cart", "Secure", "Max-Age=3600", "SameSite=Strict", "Partitioned")
                .doesNotContain("HttpOnly");
        assertThat(first.cookie()).startsWith("Cookie: SID=");
        assertThat(server.get("/", first.cookie()).body()).isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource({"'', SameSite=Strict", "lax, SameSite=Lax", "omitted, ''"})
    void aSameSiteSupplierCoversTheSessionCookieUnlessThatHasASetting(String setting, String attribute)
            throws Exception {
        Running server = servers.start(
                context -> context.registerBean(CookieSameSiteSupplier.class, CookieSameSiteSupplier::ofStrict),
                (request, response) -> {
                    request.getSession();
                    response.addCookie(new jakarta.servlet.http.Cookie("other", "1"));
                    return "";
                },
                "server.servlet.session.cookie.same-site=" + setting);
        assertThat(server.get("/").header("Set-Cookie"))
                .map(cookie -> cookie.replaceFirst("^.*?(SameSite=\\w+|$).*", "$1"))
                .containsExactly(attribute, "SameSite=Strict");
    }

    @Test
    void aSessionIsInTheUrlOnlyIfThatIsAskedFor() throws Exception {
        Page link = (request, response) -> request.getSession().isNew() ? response.encodeURL("/next") : "back";
        assertThat(servers.start(link).get("/").body()).isEqualTo("/next");
        Running server = servers.start(link, "server.servlet.session.tracking-modes=url");
        Answer first = server.get("/");
        assertThat(first.header("Set-Cookie")).isEmpty();
        assertThat(server.get(first.body()).body()).isEqualTo("back");
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void sessionsOutlastTheApplicationIfTheyArePersistent(boolean persistent, String visits, @TempDir Path folder)
            throws Exception {
        String[] properties = {
            "server.servlet.session.persistent=" + persistent, "server.servlet.session.store-dir=" + folder
        };
        Running first = servers.start(COUNT, properties);
        String cookie = first.get("/").cookie();
        first.context().close();
        assertThat(servers.start(COUNT, properties).get("/", cookie).body()).isEqualTo(visits);
    }

    @Test
    void sessionsOutlastAStopAndAStart() throws Exception {
        Running server = servers.start(COUNT);
        String cookie = server.get("/").cookie();
        server.context().stop();
        server.context().start();
        assertThat(server.get("/", cookie).body()).isEqualTo("2");
    }

    @Test
    void theirNumberIsBounded() throws Exception {
        Running server = servers.start(COUNT, "treadle.server.max-sessions=1");
        assertThat(server.get("/", server.get("/").cookie()).body()).isEqualTo("2");
        assertThat(server.get("/").status()).isEqualTo(503);
    }
}
