package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.servlet.RawClient.Answer;
import dev.treadle.web.TrustedProxies;
import jakarta.servlet.SessionTrackingMode;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpSessionBindingEvent;
import jakarta.servlet.http.HttpSessionBindingListener;
import jakarta.servlet.http.HttpSessionEvent;
import jakarta.servlet.http.HttpSessionIdListener;
import jakarta.servlet.http.HttpSessionListener;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SessionTest extends ContainerFixture {
    private final BlockingQueue<HttpSession> made = new LinkedBlockingQueue<>();

    @BeforeEach
    void addServlets() {
        show("/new", request -> made.add(request.getSession()));
        show(
                "/look",
                request -> words(
                        request.getSession(false) != null,
                        request.isRequestedSessionIdValid(),
                        request.isRequestedSessionIdFromCookie(),
                        request.isRequestedSessionIdFromURL()));
    }

    private static String cookie(Answer answer) {
        return "Cookie: " + answer.headers().first("Set-Cookie").orElseThrow().split(";", 2)[0];
    }

    private void noteEnds() {
        listen(new HttpSessionListener() {
            @Override
            public void sessionDestroyed(HttpSessionEvent event) {
                events.add("ended " + event.getSession().getAttribute("a"));
            }
        });
    }

    @Test
    void aCookieBringsTheClientBackToItsSession() throws Exception {
        Answer first = get("/new");
        HttpSession session = next(made);

        assertThat(first.header("Set-Cookie")).matches("JSESSIONID=[0-9A-F]{32}; Path=/; HttpOnly");
        assertThat(words(session.isNew(), session.getMaxInactiveInterval())).isEqualTo("true 1800");
        assertThat(get("/new", "Cookie: JSESSIONID=stale", cookie(first)).header("Set-Cookie"))
                .isNull();
        assertThat(next(made)).isSameAs(session);
        assertThat(session.isNew()).isFalse();
        assertThat(get("/look", cookie(first)).text()).isEqualTo("true true true false");
        assertThat(get("/look").text()).isEqualTo("false false false false");
    }

    @Test
    void anIdThatTheClientMadeUpIsNeverAdopted() throws Exception {
        assertThat(get("/look", "Cookie: JSESSIONID=mine").text()).isEqualTo("false false true false");
        assertThat(cookie(get("/new", "Cookie: JSESSIONID=mine"))).doesNotContain("mine");
    }

    @Test
    void theCookieCanBeConfiguredUntilTheStartAndIsSecureOverHttps() throws Exception {
        app.contextPath("/app").initializer((_, context) -> {
            context.getSessionCookieConfig().setName("SID");
            context.getSessionCookieConfig().setHttpOnly(false);
            context.getSessionCookieConfig().setSecure(false);
            context.getSessionCookieConfig().setAttribute("SameSite", "Strict");
        });
        serving.trustedProxies(TrustedProxies.xForwarded("127.0.0.1"));

        assertThat(get("/app/new", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: https")
                        .header("Set-Cookie"))
                .matches("SID=\\w+; Path=/app; Secure; SameSite=Strict");
        assertThat(thrown(() -> container().context().getSessionCookieConfig().setPath("/")))
                .isEqualTo("IllegalStateException");
    }

    @Test
    void aChangedIdKeepsTheSessionAndRetiresTheOldOne() throws Exception {
        listen((HttpSessionIdListener) (_, old) -> events.add("Cookie: JSESSIONID=" + old));
        show("/change", HttpServletRequest::changeSessionId);
        show("/both", request -> request.getSession() == null ? null : request.changeSessionId());
        String old = cookie(get("/new"));

        Answer changed = get("/change", old);

        assertThat(cookie(changed)).endsWith(changed.text()).endsWith(next(made).getId());
        awaitEvents(old);
        assertThat(get("/look", old).text()).startsWith("false");
        assertThat(get("/look", cookie(changed)).text()).startsWith("true");
        Answer both = get("/both");
        assertThat(both.headers().all("Set-Cookie")).singleElement().asString().contains(both.text());
    }

    @Test
    void anInvalidatedSessionTellsItsListenersAndMakesWayForAnother() throws Exception {
        noteEnds();
        show("/", request -> {
            HttpSession old = request.getSession();
            old.setAttribute("a", new HttpSessionBindingListener() {
                @Override
                public void valueBound(HttpSessionBindingEvent event) {
                    events.add("bound");
                }

                @Override
                public void valueUnbound(HttpSessionBindingEvent event) {
                    events.add("unbound");
                }

                @Override
                public String toString() {
                    return "readable";
                }
            });
            old.setAttribute("a", old.getAttribute("a"));
            old.invalidate();
            return words(
                    request.getSession(false),
                    thrown(() -> old.getAttribute("a")),
                    thrown(old::invalidate),
                    request.getSession().getId().equals(old.getId()));
        });

        assertThat(get("/").text()).isEqualTo("null IllegalStateException IllegalStateException false");
        awaitEvents("bound", "ended readable", "unbound");
        assertThat(container().sessionCount()).isEqualTo(1);
    }

    @Test
    void anIdleSessionExpiresButNotOneThatIsInUse() throws Exception {
        noteEnds();
        show("/busy", request -> {
            request.getSession().setMaxInactiveInterval(1);
            made.add(request.getSession());
            return request.startAsync();
        });
        show("/idle", request -> {
            request.getSession().setMaxInactiveInterval(1);
            return request.getSession().getLastAccessedTime();
        });
        connect().request("GET /busy");
        String busy = "Cookie: JSESSIONID=" + next(made).getId();
        String idle = cookie(get("/idle"));
        eventually().until(() -> server().requests().running() == 1);
        long expiry = System.currentTimeMillis() + 1000;

        eventually().until(() -> System.currentTimeMillis() > expiry);

        assertThat(get("/look", idle).text()).startsWith("false");
        assertThat(get("/look", busy).text()).startsWith("true");
        awaitEvents("ended null");
        server().stop(Duration.ZERO);
    }

    @Test
    void atTheBoundASessionThatNoClientCameBackToMakesRoomAndOtherwiseThereIs503() throws Exception {
        app.maxSessions(2);
        String regular = cookie(get("/new"));
        get("/look", regular);
        String passing = cookie(get("/new"));

        String third = cookie(get("/new"));

        assertThat(get("/look", passing).text()).startsWith("false");
        assertThat(get("/look", third).text()).startsWith("true");
        assertThat(get("/new").status()).isEqualTo(503);
        assertThat(get("/look", regular).text()).startsWith("true");
        assertThat(container().sessionCount()).isEqualTo(2);
    }

    @Test
    void anIdInTheUrlCountsOnlyIfTheApplicationAsks() throws Exception {
        on(
                "/link",
                (request, response) -> write(response, request.getSession() == null ? null : response.encodeURL("/a")));
        get("/new");

        assertThat(get("/look;jsessionid=" + next(made).getId()).text()).isEqualTo("false false false false");
        assertThat(get("/link").text()).isEqualTo("/a");
    }

    @Test
    void onlyTheApplicationsOwnUrlsGetTheId() throws Exception {
        app.contextPath("/app")
                .initializer((_, context) -> context.setSessionTrackingModes(
                        EnumSet.of(SessionTrackingMode.URL, SessionTrackingMode.COOKIE)));
        on("/link", (request, response) -> {
            String id = request.getSession().getId();
            write(response, response.encodeURL(request.getParameter("to")).replace(id, "ID"));
        });
        Answer first = get("/app/new");

        assertThat(get("/app/look;jsessionid=" + next(made).getId()).text()).isEqualTo("true true false true");
        assertThat(get("/app/link?to=a?q%23f").text()).isEqualTo("a;jsessionid=ID?q#f");
        assertThat(get("/app/link?to=http://example.test/app/a").text()).endsWith("=ID");
        assertThat(get("/app/link?to=a", cookie(first)).text()).isEqualTo("a");
        for (String other : List.of(
                "/apple",
                "../other",
                "/app/../other",
                "/app/%252e%252e/other",
                "//other.test/app",
                "http://example.test.other.test/app",
                "https://example.test/app",
                "mailto:a",
                "/%09/other.test")) {
            assertThat(get("/app/link?to=" + other).text()).as(other).doesNotContain("=ID");
        }
    }

    @Test
    void aLinkThatABrowserReadsAsAnotherHostGetsNoId() throws Exception {
        app.initializer((_, context) -> context.setSessionTrackingModes(Set.of(SessionTrackingMode.URL)));
        on(
                "/link",
                (request, response) -> write(
                        response,
                        request.getSession() == null ? null : response.encodeURL(request.getParameter("to"))));

        for (String other : List.of(
                "/%09/other.test", "/%5Cother.test", "%20//other.test", "%01//other.test", "ht%0Atp://other.test")) {
            assertThat(get("/link?to=" + other).text()).as(other).doesNotContain("jsessionid");
        }
    }

    @Test
    void anAccessorReachesTheSessionOutsideARequestUntilItEnds() throws Exception {
        noteEnds();
        get("/new");
        HttpSession.Accessor accessor = next(made).getAccessor();

        accessor.access(session -> session.setAttribute("a", 1));
        container().close();

        awaitEvents("ended 1");
        assertThat(thrown(() -> accessor.access(_ -> {}))).isEqualTo("IllegalStateException");
    }

    @Test
    void manyClientsAtOnceNeverExceedTheBound() throws Exception {
        app.maxSessions(10);
        noteEnds();
        Client client = client(Version.HTTP_2);

        List<CompletableFuture<Response>> calls = IntStream.range(0, 200)
                .mapToObj(_ -> client.sendAsync(Request.get("/new")))
                .toList();

        assertThat(calls.stream().map(call -> call.join().header("Set-Cookie").orElseThrow()))
                .doesNotHaveDuplicates();
        assertThat(container().sessionCount()).isEqualTo(10);
        assertThat(events).hasSize(190);
    }

    @Test
    void thePathParameterTakesTheCookiesName() throws Exception {
        app.initializer((_, context) -> {
            context.setSessionTrackingModes(Set.of(SessionTrackingMode.URL));
            context.getSessionCookieConfig().setName("SID");
        });
        assertThat(get("/new").header("Set-Cookie")).isNull();

        assertThat(get("/look;SID=" + next(made).getId()).text()).isEqualTo("true true false true");
    }
}
