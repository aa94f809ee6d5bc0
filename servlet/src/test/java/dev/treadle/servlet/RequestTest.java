package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.web.FormLimits;
import jakarta.servlet.ServletRequestAttributeEvent;
import jakarta.servlet.ServletRequestAttributeListener;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RequestTest extends ContainerFixture {
    private static final String FORM = "application/x-www-form-urlencoded";

    private static String parameters(HttpServletRequest request) {
        return request.getParameterMap().entrySet().stream()
                .map(entry -> entry.getKey() + Arrays.toString(entry.getValue()))
                .collect(Collectors.joining(" "));
    }

    @Test
    void headersAreReadAsTextNumbersAndDates() throws Exception {
        show(
                "/",
                request -> words(
                        Collections.list(request.getHeaders("x-a")),
                        request.getIntHeader("X-A"),
                        request.getIntHeader("none"),
                        request.getDateHeader("X-Date"),
                        request.getDateHeader("none"),
                        thrown(() -> request.getDateHeader("X-A")),
                        request.getContentLength(),
                        Collections.list(request.getHeaderNames())));

        assertThat(get("/", "X-A: 1", "x-a: 2, 3", "X-Date: Thu, 01 Jan 1970 00:00:02 GMT")
                        .text())
                .isEqualTo("[1, 2, 3] 1 -1 2000 -1 IllegalArgumentException -1 [host, x-a, x-date]");
    }

    @Test
    void cookiesKeepTheirOrderAndABadOneHidesNoOther() throws Exception {
        show(
                "/",
                request -> request.getCookies() == null
                        ? null
                        : Arrays.stream(request.getCookies())
                                .map(cookie -> cookie.getName() + "=" + cookie.getValue())
                                .toList());

        assertThat(get("/", "Cookie: a=1; b[c=2; a=\"3\"", "Cookie: d=").text()).isEqualTo("[a=1, a=\"3\", d=]");
        assertThat(get("/").text()).isEqualTo("null");
    }

    @Test
    void localesComeInTheOrderOfTheirWeights() throws Exception {
        show("/", request -> Collections.list(request.getLocales()));

        assertThat(get("/", "Accept-Language: de;q=0.5, *, fr-CA, es;q=0").text())
                .isEqualTo("[fr_CA, de]");
        assertThat(get("/").text()).isEqualTo(List.of(Locale.getDefault()).toString());
    }

    @Test
    void theServersNameAndPortComeFromTheHost() throws Exception {
        show("/", request -> words(request.getServerName(), request.getServerPort(), request.getRequestURL()));

        assertThat(get("/").text()).isEqualTo("example.test 80 http://example.test/");
        assertThat(connect().send("GET / HTTP/1.1|Host: [::1]:81||").answer().text())
                .isEqualTo("[::1] 81 http://[::1]:81/");
        assertThat(connect().send("GET / HTTP/1.1|Host: [::1]||").answer().text())
                .isEqualTo("[::1] 80 http://[::1]/");
        assertThat(connect().send("GET / HTTP/1.0||").answer().text()).endsWith(":" + server().port() + "/");
    }

    @Test
    void http2HasAHostHeaderToo() throws Exception {
        show(
                "/",
                request -> words(
                        request.getProtocol(),
                        request.getServletConnection().getProtocol(),
                        request.getHeader("Host"),
                        request.getServerPort() == request.getLocalPort()));

        assertThat(client(Version.HTTP_2).send(Request.get("/")).body().text())
                .isEqualTo("HTTP/2.0 h2c " + server().uri().getAuthority() + " true");
    }

    @Test
    void theQueryComesBeforeTheFormAndOnlyTheFormHasTheBodysCharset() throws Exception {
        show("/", request -> words(parameters(request), request.getInputStream().read()));

        assertThat(post("/?a=%C3%A9&e", FORM, "a=%E9&b%5B%5D=x+y&").text()).isEqualTo("a[é, é] e[] b[][x y] -1");
        assertThat(post("/", FORM + "; charset=UTF-8", "a=%E2%82%AC").text()).isEqualTo("a[€] -1");
    }

    @Test
    void theCharsetCanBeSetByTheContextOrTheServlet() throws Exception {
        app.initializer((_, context) -> context.setRequestCharacterEncoding("UTF-8"));
        show("/context", request -> request.getReader().readLine());
        show("/servlet", request -> {
            request.setCharacterEncoding("windows-1252");
            return words(parameters(request), thrown(() -> request.setCharacterEncoding("nonsense")));
        });

        assertThat(post("/context", "text/plain", "Ã©").text()).isEqualTo("é");
        assertThat(post("/servlet", FORM, "a=%80").text()).isEqualTo("a[€] UnsupportedEncodingException");
    }

    @Test
    void aBodyIsAFormOnlyInAPostThatNobodyHasBegunToRead() throws Exception {
        show(
                "/stream",
                request -> words(
                        request.getInputStream().isFinished(),
                        parameters(request),
                        request.getInputStream().readAllBytes().length,
                        request.getInputStream().isFinished(),
                        thrown(request::getReader)));
        show(
                "/put",
                request -> words(parameters(request), request.getReader().readLine(), thrown(request::getInputStream)));

        assertThat(post("/stream?q=1", FORM, "a=1").text()).isEqualTo("false q[1] 3 true IllegalStateException");
        assertThat(connect()
                        .request("PUT /put?q=1", "Content-Type: " + FORM, "Content-Length: 3")
                        .send("a=1")
                        .answer()
                        .text())
                .isEqualTo("q[1] a=1 IllegalStateException");
    }

    @Test
    void parametersThatCannotBeReadAreTheClientsFaultAndThePageStillRuns() throws Exception {
        app.formLimits(FormLimits.DEFAULTS.withMaxFormBytes(20).withMaxFields(3))
                .errorPage("/error?own=1");
        show("/", request -> words(thrown(request::getParameterMap), parameters(request)));
        show("/error", RequestTest::parameters);

        assertThat(get("/?a=%zz").summary()).isEqualTo("400 own[1]");
        assertThat(post("/", FORM, "a=%").summary()).isEqualTo("400 own[1]");
        assertThat(post("/", FORM, "a=" + "b".repeat(19)).summary()).isEqualTo("413 own[1]");
        assertThat(post("/", FORM, "a&b&c&d").summary()).isEqualTo("413 own[1]");
        assertThat(post("/", FORM + ";charset=nonsense", "a").summary()).isEqualTo("415 own[1]");
    }

    @Test
    void aClientThatExpects100IsAskedOnlyWhenTheBodyIsRead() throws Exception {
        show("/read", request -> request.getReader().readLine());
        on("/refuse", (_, response) -> response.sendError(403));
        RawClient client = connect().request("POST /read", "Expect: 100-continue", "Content-Length: 2");

        assertThat(client.answer().status()).isEqualTo(100);
        assertThat(client.send("hi").answer().text()).isEqualTo("hi");
        assertThat(client.request("POST /refuse", "Expect: 100-continue", "Content-Length: 2")
                        .answer()
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aBodyThatCanHaveNoTrailersHasThemReadyAtOnce() throws Exception {
        show("/", request -> words(request.isTrailerFieldsReady(), request.getTrailerFields()));

        assertThat(post("/", "text/plain", "unread").text()).isEqualTo("true {}");
        assertThat(client(Version.HTTP_2).send(Request.get("/")).body().text()).isEqualTo("true {}");
    }

    @Test
    void attributeListenersHearOfEachChange() throws Exception {
        listen(new ServletRequestAttributeListener() {
            @Override
            public void attributeAdded(ServletRequestAttributeEvent event) {
                events.add("added " + event.getValue());
            }

            @Override
            public void attributeReplaced(ServletRequestAttributeEvent event) {
                events.add("replaced " + event.getValue());
            }

            @Override
            public void attributeRemoved(ServletRequestAttributeEvent event) {
                events.add("removed " + event.getValue());
            }
        });
        on("/", (request, _) -> {
            request.setAttribute("a", 1);
            request.setAttribute("a", 2);
            request.setAttribute("a", null);
            request.removeAttribute("a");
        });

        get("/");

        awaitEvents("added 1", "replaced 1", "removed 2");
    }
}
