package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.UnavailableException;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ErrorPageTest extends ContainerFixture {
    @BeforeEach
    void addPages() {
        show(
                "/pages/*",
                request -> words(
                        request.getPathInfo(),
                        Stream.of(
                                        "status_code",
                                        "message",
                                        "exception",
                                        "exception_type",
                                        "method",
                                        "request_uri",
                                        "query_string",
                                        "servlet_name")
                                .map(name -> request.getAttribute("jakarta.servlet.error." + name))
                                .toList()));
    }

    private void failWith(String pattern, Exception failure) {
        on(pattern, (_, response) -> {
            response.setHeader("X-Kept", "1");
            response.setHeader("Content-Encoding", "gzip");
            response.getWriter().print("half");
            throw failure;
        });
    }

    @Test
    void sendErrorRunsThePageAfterTheFiltersAndKeepsTheHeaders() throws Exception {
        app.errorPage(401, "/pages/status").errorPage("/pages/any");
        app.filter("/*", (request, response, chain) -> {
            chain.doFilter(request, response);
            events.add("filter " + response.isCommitted());
            response.flushBuffer();
        });
        note("error", "/*", EnumSet.of(DispatcherType.ERROR));
        on("/a", (_, response) -> {
            response.setHeader("WWW-Authenticate", "Basic");
            response.setContentLength(500);
            response.getWriter().print("dropped");
            response.sendError(401, "who?");
            response.getWriter().append("ignored").close();
        });

        Answer answer = connect().request("DELETE /a?q").answer();

        assertThat(answer.summary()).isEqualTo("401 /status [401, who?, null, null, DELETE, /a, q, /a]");
        assertThat(answer.header("WWW-Authenticate")).isEqualTo("Basic");
        awaitEvents("filter true", "error ERROR");
        assertThat(get("/none").summary()).isEqualTo("404 /any [404, , null, null, GET, /none, null, default]");
    }

    @Test
    void anExceptionGetsThePageOfItsNearestClassThenOfItsCauseThenOf500() throws Exception {
        app.errorPage(RuntimeException.class, "/pages/runtime")
                .errorPage(IllegalArgumentException.class, "/pages/argument")
                .errorPage(500, "/pages/500");
        failWith("/near", new NumberFormatException("x"));
        failWith("/wrapped", new ServletException("outer", new ArithmeticException("inner")));
        failWith("/other", new IOException());

        assertThat(get("/near").text()).startsWith("/argument ");
        Answer wrapped = get("/wrapped");
        assertThat(wrapped.summary())
                .isEqualTo(
                        "500 /runtime [500, inner, java.lang.ArithmeticException: inner, class java.lang.ArithmeticException, GET, /wrapped, null, /wrapped]");
        assertThat(words(wrapped.header("X-Kept"), wrapped.header("Content-Encoding")))
                .isEqualTo("1 null");
        assertThat(get("/other").text()).startsWith("/500 ");
        assertThat(List.of(loggedError(), loggedError(), loggedError()))
                .hasExactlyElementsOfTypes(NumberFormatException.class, ServletException.class, IOException.class);
    }

    @Test
    void sendErrorGetsThePageOfAnExceptionThatAFrameworkHasNamed() throws Exception {
        app.errorPage(IOException.class, "/pages/io");
        on("/a", (request, response) -> {
            request.setAttribute(RequestDispatcher.ERROR_EXCEPTION, new EOFException());
            response.sendError(500);
        });

        assertThat(get("/a").text()).startsWith("/io [500, , java.io.EOFException,");
    }

    @Test
    void aStatusThatIsOnlySetGetsNoPage() throws Exception {
        app.errorPage("/pages/any");
        on("/a", (_, response) -> response.setStatus(404));

        assertThat(get("/a").summary()).isEqualTo("404 ");
    }

    @Test
    void withNoPageTheClientGetsAProblemDocumentWithoutTheMessage() throws Exception {
        failWith("/thrown", new IllegalStateException("secret"));
        on("/sent", (_, response) -> response.sendError(403, "secret"));

        Answer thrown = get("/thrown");

        assertThat(words(
                        thrown.status(),
                        thrown.header("Content-Type"),
                        thrown.header("Content-Encoding"),
                        thrown.header("X-Kept")))
                .isEqualTo("500 application/problem+json null 1");
        assertThat(thrown.text() + get("/sent").text()).contains("403").doesNotContain("secret");
        assertThat(loggedError()).hasMessage("secret");
    }

    @Test
    void aPageThatFailsOrIsMissingIsNotTriedAgain() throws Exception {
        app.errorPage(404, "/missing").errorPage("/broken");
        failWith("/broken", new IllegalStateException("page"));
        on("/a", (_, response) -> response.sendError(400));

        assertThat(get("/none").status()).isEqualTo(404);
        assertThat(get("/a").status()).isEqualTo(500);
        assertThat(loggedError()).hasMessage("page");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aFailureAfterTheCommitCutsTheReplyShort(Version version) throws Exception {
        app.errorPage("/pages/any");
        on("/a", (_, response) -> {
            write(response, "half");
            response.flushBuffer();
            throw new IllegalStateException("late");
        });

        assertThatThrownBy(() -> client(version).send(Request.post("/a", Body.empty())))
                .isInstanceOf(IOException.class);
        assertThat(loggedError()).hasMessage("late");
    }

    @Test
    void treadlesOwnExceptionsKeepTheirStatus() throws Exception {
        app.errorPage("/pages/any");
        failWith("/busy", new ServletException(new LimitExceededException("db", "is full", Duration.ofSeconds(3))));

        Answer answer = get("/busy");

        assertThat(words(answer.header("Retry-After"), answer.summary())).startsWith("3 503 /any [503,");
    }

    @Test
    void anUnavailableServletIsLeftAloneButOneThatForwardsToItIsNot() throws Exception {
        on("/gone", (_, _) -> {
            events.add("gone");
            throw new UnavailableException("for good");
        });
        on("/resting", (_, _) -> {
            events.add("resting");
            throw new UnavailableException("for now", 600);
        });
        on("/front", (request, response) -> {
            events.add("front");
            request.getRequestDispatcher("/gone").forward(request, response);
        });

        for (int i = 0; i < 2; i++) {
            assertThat(get("/front").status()).isEqualTo(404);
            Answer resting = get("/resting");
            assertThat(resting.status()).isEqualTo(503);
            assertThat(resting.header("Retry-After")).asInt().isBetween(500, 600);
        }
        awaitEvents("front", "gone", "resting", "front");
    }

    @Test
    void aPageIsAskedForWithGetAndNamesTheRequestAsItCame() throws Exception {
        app.errorPage("/error");
        on("/a", (request, _) -> request.startAsync().dispatch("/none?other"));
        on("/error", (request, response) -> {
            write(response, request.getMethod());
            request.getRequestDispatcher("/pages/x").include(request, response);
        });

        assertThat(post("/a?q", "text/plain", "").text()).isEqualTo("GETnull [404, , null, null, POST, /a, q, /a]");
        assertThat(connect().request("TRACE /a").answer().summary()).startsWith("405 GET");
    }
}
