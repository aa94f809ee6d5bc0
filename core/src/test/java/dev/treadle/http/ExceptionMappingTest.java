package dev.treadle.http;

import static dev.treadle.concurrent.Cancellation.Reason.DISCONNECT;
import static dev.treadle.concurrent.Cancellation.Reason.SHUTDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.internal.base.CapturedLog;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExceptionMappingTest {
    private static final String BARE_500 =
            "{\"type\":\"about:blank\",\"title\":\"Internal Server Error\",\"status\":500}";

    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.http");

    private static Handler throwing(Exception failure) {
        return _ -> {
            throw failure;
        };
    }

    private static ExceptionMapper<Throwable> says(String text) {
        return (_, _) -> Response.text(text);
    }

    private static Response replyTo(Exception failure, Router.Builder builder) throws Exception {
        return builder.get("/", throwing(failure)).build().handle(Request.get("/"));
    }

    private static Response replyOnceCancelled(Cancellation.Reason reason, Exception failure) throws Exception {
        return replyTo(failure, Router.builder().filter((request, next) -> {
            request.cancellation().cancel(reason);
            return next.handle(request);
        }));
    }

    @Test
    void anUnmappedFailureIsLoggedOnceAndRevealsNothing() throws Exception {
        Exception failure = new IOException("password");
        Router app = Router.builder()
                .filter((request, next) -> next.handle(request).withHeader("X-Seen", "yes"))
                .get("/a", throwing(failure))
                .build();

        Response response = app.handle(Request.get("/a?token=secret"));

        assertThat(response.body().text()).isEqualTo(BARE_500);
        assertThat(response.header("X-Seen")).contains("yes");
        assertThat(response.failure()).containsSame(failure);
        assertThat(log.thrown()).containsExactly(failure);
        assertThat(log.messages()).containsExactly("GET '/a' failed");
    }

    @Test
    void anErrorOrANullReplyIsA500Too() throws Exception {
        Router app = Router.builder()
                .get("/null", _ -> null)
                .get("/error", _ -> {
                    throw new StackOverflowError();
                })
                .build();
        assertThat(app.handle(Request.get("/null")).body().text()).isEqualTo(BARE_500);
        assertThat(app.handle(Request.get("/error")).body().text()).isEqualTo(BARE_500);
        assertThat(log.thrown()).hasSize(2);
    }

    @Test
    void aFailureWithItsOwnReplyKeepsItThroughWrappersAndCatchAlls() throws Exception {
        HttpException http = new HttpException(Status.CONTENT_TOO_LARGE, "shown", new IOException("hidden"));
        BodyException body = new BodyException(Status.CONTENT_TOO_LARGE, "shown");
        for (Exception failure :
                List.of(http, body, new ExecutionException("hidden", http), new UncheckedIOException("hidden", body))) {
            Response response = replyTo(
                    failure,
                    Router.builder().exception(Exception.class, says("all")).exception(IOException.class, says("io")));
            assertThat(response.status()).isSameAs(Status.CONTENT_TOO_LARGE);
            assertThat(response.body().text()).contains("\"detail\":\"shown\"").doesNotContain("hidden");
        }
        assertThat(log.thrown()).isEmpty();
    }

    @Test
    void aMapperForHttpExceptionGetsItEvenWhenWrapped() throws Exception {
        Router.Builder builder =
                Router.builder().exception(HttpException.class, (_, e) -> Response.text(e.getMessage()));
        Exception failure = new ExecutionException(new HttpException(Status.GONE, "mine"));
        assertThat(replyTo(failure, builder).body().text()).isEqualTo("mine");
    }

    @Test
    void theNearestClassWinsThenTheInnermostGroup() throws Exception {
        Router app = Router.builder()
                .exception(IOException.class, says("outer io"))
                .exception(EOFException.class, says("outer eof"))
                .get("/io", throwing(new FileNotFoundException()))
                .get("/other", throwing(new IllegalStateException()))
                .group(
                        "/g",
                        group -> group.exception(IOException.class, says("inner io"))
                                .exception(Exception.class, says("inner all"))
                                .get("/io", throwing(new FileNotFoundException()))
                                .get("/eof", throwing(new EOFException()))
                                .get("/other", throwing(new IllegalStateException())))
                .build();

        assertThat(app.handle(Request.get("/io")).body().text()).isEqualTo("outer io");
        assertThat(app.handle(Request.get("/g/io")).body().text()).isEqualTo("inner io");
        assertThat(app.handle(Request.get("/g/eof")).body().text()).isEqualTo("outer eof");
        assertThat(app.handle(Request.get("/g/other")).body().text()).isEqualTo("inner all");
        assertThat(log.thrown()).as("mapped failures").isEmpty();
        assertThat(app.handle(Request.get("/other")).body().text()).isEqualTo(BARE_500);
    }

    @Test
    void aMapperThatFailsGivesA500AndBothFailuresAreLogged() throws Exception {
        Exception first = new IOException();
        Exception second = new IllegalStateException();

        Response response = replyTo(first, Router.builder().exception(Exception.class, (_, _) -> {
            throw second;
        }));

        assertThat(response.body().text()).isEqualTo(BARE_500);
        assertThat(log.thrown()).containsExactly(second);
        assertThat(second.getSuppressed()).containsExactly(first);
    }

    @Test
    void aMapperCanRethrowOrThrowAnHttpException() throws Exception {
        Response rethrown = replyTo(new IOException(), Router.builder().exception(IOException.class, (_, e) -> {
            throw e;
        }));
        Response translated = replyTo(new IOException(), Router.builder().exception(IOException.class, (_, _) -> {
            throw new HttpException(Status.GONE, "gone");
        }));

        assertThat(rethrown.body().text()).isEqualTo(BARE_500);
        assertThat(translated.status()).isSameAs(Status.GONE);
    }

    @Test
    void refusesTwoMappersForOneClass() {
        Router.Builder builder = Router.builder().exception(IOException.class, says("1"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.exception(IOException.class, says("2")))
                .withMessageContaining("java.io.IOException");
    }

    @Test
    void aCycleOfCausesEnds() throws Exception {
        Exception first = new IOException();
        first.initCause(new IllegalStateException(first));
        assertThat(replyTo(first, Router.builder()).body().text()).isEqualTo(BARE_500);
    }

    @Test
    void aRequestCancelledByShutdownGetsAnUnlogged503() throws Exception {
        for (Exception failure : List.of(new CancelledException(SHUTDOWN), new InterruptedException())) {
            assertThat(replyOnceCancelled(SHUTDOWN, failure).status()).isSameAs(Status.SERVICE_UNAVAILABLE);
        }
        assertThat(log.thrown()).isEmpty();
    }

    @Test
    void aRequestWhoseClientLeftEndsInItsExceptionUnmappedAndUnlogged() {
        Cancellation signal = new Cancellation();
        signal.cancel(DISCONNECT);
        Exception failure = new CancelledException(DISCONNECT);
        Router app = Router.builder()
                .exception(Exception.class, says("all"))
                .filter((request, next) -> next.handle(request))
                .get("/", throwing(failure))
                .build();

        assertThatThrownBy(() -> app.handle(Request.get("/").withContext(new Signalled(signal))))
                .isSameAs(failure);
        assertThat(log.thrown()).isEmpty();
    }

    @Test
    void onlyTheRequestsOwnCancellationIsExcused() throws Exception {
        Exception timeout = new SocketTimeoutException();
        Exception foreign = new CancelledException(DISCONNECT);

        assertThat(replyOnceCancelled(DISCONNECT, timeout).body().text()).isEqualTo(BARE_500);
        assertThat(replyTo(foreign, Router.builder()).body().text()).isEqualTo(BARE_500);
        assertThat(log.thrown()).containsExactly(timeout, foreign);
    }

    private record Signalled(Cancellation cancellation) implements RequestContext {
        @Override
        public void onComplete(Consumer<Completion> hook) {}
    }
}
