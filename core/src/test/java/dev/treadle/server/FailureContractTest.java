package dev.treadle.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailureContractTest extends Contract {
    private static void assertBare500(HttpResponse<String> reply) {
        assertThat(reply.statusCode()).isEqualTo(500);
        assertThat(reply.headers().allValues("Content-Type")).containsExactly("application/problem+json");
        assertThat(reply.body()).contains("\"status\":500");
        assertThat(reply.body() + reply.headers().map())
                .doesNotContainIgnoringCase("secret", "exception", "treadle", "java");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whateverAHandlerThrowsIsLoggedAndGivesA500ThatRevealsNothing(boolean routed) throws Exception {
        List<Throwable> failures = List.of(
                new IllegalStateException("secret"),
                new IOException("secret"),
                new InterruptedException("secret"),
                new StackOverflowError("secret"));
        Handler handler = request -> {
            Throwable failure = failures.get(request.requiredQueryParam("n", Integer::parseInt));
            if (failure instanceof Error error) {
                throw error;
            }
            throw (Exception) failure;
        };
        serve(routed ? Router.builder().get("/", handler).build() : handler);
        for (int i = 0; i < failures.size(); i++) {
            assertBare500(get("/?n=" + i));
            assertThat(servers.log.awaitError()).isSameAs(failures.get(i));
        }
    }

    @Test
    void aNullReplyIsA500() throws Exception {
        serve(_ -> null);
        assertBare500(get("/"));
        assertThat(servers.log.awaitError()).hasMessageContaining("null");
    }

    @Test
    void anHttpExceptionShowsItsDetailButNotItsCauseEvenWhenWrapped() throws Exception {
        serve(_ -> {
            throw new IllegalStateException(new HttpException(Status.CONFLICT, "taken", new IOException("secret")));
        });
        HttpResponse<String> reply = get("/");
        assertThat(reply.statusCode()).isEqualTo(409);
        assertThat(reply.body()).contains("\"detail\":\"taken\"").doesNotContain("secret");
    }

    @Test
    void aRouterAnswersBadValuesUnknownPathsAndOtherMethods() throws Exception {
        serve(Router.builder()
                .get("/users/{id}", request -> Response.text("user " + request.pathParam("id", Long::parseLong)))
                .build());
        assertThat(get("/users/7").body()).isEqualTo("user 7");
        assertThat(get("/users/x").statusCode()).isEqualTo(400);
        assertThat(get("/users/x").body()).contains("'id'");
        assertThat(get("/nowhere").statusCode()).isEqualTo(404);
        HttpResponse<String> refused = send(to("/users/7").DELETE());
        assertThat(refused.statusCode()).isEqualTo(405);
        assertThat(refused.headers().firstValue("Allow").orElseThrow()).contains("GET", "HEAD");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%0d%0a", "%0a", "%0d", "%00", "%c4%8d%c4%8a"})
    void aLineBreakInAHeaderValueCannotAddAHeader(String lineBreak) throws Exception {
        serve(request -> Response.text("").withHeader("X-Echo", request.requiredQueryParam("v")));
        HttpResponse<String> reply = get("/?v=a" + lineBreak + "X-Added:1");
        assertBare500(reply);
        assertThat(reply.headers().map()).doesNotContainKeys("x-added", "x-echo");
        assertThat(servers.log.awaitError()).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aLineBreakInARedirectIsEscaped() throws Exception {
        serve(_ -> Response.redirect(Status.FOUND, "/a\r\nX-Added: 1"));
        assertThat(get("/").headers().allValues("Location")).containsExactly("/a%0D%0AX-Added:%201");
    }

    @Test
    void aHandlersFramingHeadersCannotContradictItsBody() throws Exception {
        serve(_ -> Response.text("hello").withHeader("Content-Length", "2").withHeader("Transfer-Encoding", "chunked"));
        assertThat(get("/").body()).isEqualTo("hello");
    }

    @Test
    void aWriterThatFailsBeforeAnythingHasLeftGivesA500() throws Exception {
        serve(_ -> Response.ok(Body.streaming(out -> {
                    out.write("secret".getBytes(UTF_8));
                    throw new IOException("secret");
                }))
                .withHeader("X-Secret", "1"));
        assertBare500(get("/"));
        assertThat(servers.log.awaitError()).hasMessage("secret");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriterThatFailsLaterAbortsTheReplyEvenIfItClosedItsStream(boolean sized) throws Exception {
        Body.Writer writer = out -> {
            try (out) {
                out.write(bytes(10));
                out.flush();
            }
            throw new IllegalStateException("late");
        };
        serve(_ -> Response.ok(sized ? Body.streaming(20, writer) : Body.streaming(writer)));
        assertThatIOException().isThrownBy(() -> send(to("/").POST(BodyPublishers.noBody())));
        assertThat(servers.log.awaitError()).hasMessage("late");
    }

    @ParameterizedTest
    @ValueSource(ints = {99_999, 100_001})
    void aStreamOfAnotherLengthThanDeclaredAbortsTheReply(int actual) throws Exception {
        serve(_ -> Response.ok(Body.of(new ByteArrayInputStream(bytes(actual)), 100_000)));
        assertThatIOException().isThrownBy(() -> send(to("/").POST(BodyPublishers.noBody())));
        assertThat(servers.log.awaitError()).hasMessageContaining("100000");
    }
}
