package dev.treadle.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.TaskScope;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

/** Limits, scopes, stages and options in a plain call, with no server. */
class BoundedCallTest {
    private static final Filter PASSING = (request, next) -> next.handle(request);

    private final Limit limit = Limit.builder("plain").concurrency(1).queue(0).build();

    private static Response call(Router.Builder routes, Handler handler) throws Exception {
        return routes.get("/", handler).build().handle(Request.get("/"));
    }

    private static Router.Builder mapping() {
        return Router.builder()
                .exception(NoSuchElementException.class, (_, e) -> Response.problem(Status.NOT_FOUND, e.getMessage()));
    }

    private static Response missing() {
        throw new NoSuchElementException("no such order");
    }

    @Test
    void aPermitReturnsWithAWholeReplyOrAFailure() throws Exception {
        Filter filter = Filter.limit(limit);

        assertThat(filter.around(_ -> Response.text("a"))
                        .handle(Request.get("/"))
                        .status())
                .isEqualTo(Status.OK);
        assertThat(call(mapping().filter(filter), _ -> missing()).status()).isEqualTo(Status.NOT_FOUND);
        assertThatThrownBy(() -> filter.filter(Request.get("/"), _ -> missing()))
                .hasMessage("no such order");

        assertThat(limit.running()).isZero();
    }

    @Test
    void aPermitLastsUntilAStreamedBodyIsReadOrClosed() throws Exception {
        Handler handler = Filter.limit(limit).around(_ -> Response.ok(Body.of(new CountedSource())));

        Body read = handler.handle(Request.get("/")).body();
        assertThat(handler.handle(Request.get("/")).status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        assertThat(read.text()).isEqualTo("abc");
        assertThat(limit.running()).isZero();

        handler.handle(Request.get("/")).body().close();
        assertThat(limit.running()).isZero();
    }

    @Test
    void attemptsThatOverlapNeedAPermitEach() throws Exception {
        Filter filter = Filter.limit(limit);
        Handler inner = filter.around(_ -> Response.text("inside"));

        Response reply = filter.around(request ->
                        TaskScope.map(List.of(request), inner::handle).getFirst())
                .handle(Request.get("/"));

        assertThat(reply.status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        assertThat(limit.running()).isZero();
    }

    @Test
    void aRefusalIs503ThroughWrappersAndPastACatchAllMapper() throws Exception {
        LimitExceededException refusal = new LimitExceededException("wrapped", "is full", Duration.ofMillis(2500));
        List<Handler> wrappers = List.of(
                _ -> {
                    throw new ExecutionException(new IllegalStateException(new IOException(refusal)));
                },
                _ -> CompletableFuture.<Response>failedFuture(refusal).join(),
                Handler.async(_ -> CompletableFuture.failedStage(refusal)),
                _ -> TaskScope.<Integer, Response>map(List.of(1), _ -> {
                            throw refusal;
                        })
                        .getFirst());

        for (Handler wrapper : wrappers) {
            Response reply =
                    call(Router.builder().exception(Exception.class, (_, _) -> Response.text("caught")), wrapper);
            assertThat(reply.status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
            assertThat(reply.header("Retry-After")).hasValue("3");
        }
    }

    @Test
    void aSubtasksFailureReachesTheMapperForItUnlessOneTakesTheWrapper() throws Exception {
        Handler nested = _ -> TaskScope.map(
                        List.of(1),
                        _ -> TaskScope.map(List.of(2), _ -> missing()).getFirst())
                .getFirst();

        assertThat(call(mapping(), nested).body().text()).contains("no such order");
        assertThat(call(
                                mapping()
                                        .exception(TaskScope.FailedException.class, (_, _) -> Response.text("wrapper")),
                                nested)
                        .body()
                        .text())
                .isEqualTo("wrapper");
    }

    @Test
    void aFailedStageReachesTheMappers() throws Exception {
        Handler direct = Handler.async(_ -> CompletableFuture.failedFuture(new NoSuchElementException("gone")));
        Handler derived = Handler.async(_ -> CompletableFuture.completedStage(1).thenApplyAsync(_ -> missing()));
        Handler thrown = Handler.async(_ -> CompletableFuture.completedStage(missing()));

        for (Handler handler : List.of(direct, derived, thrown)) {
            assertThat(call(mapping(), handler).status()).isEqualTo(Status.NOT_FOUND);
        }
    }

    @Test
    void aFilterAroundOneRouteSeesWhatTheRoutersMappersMake() throws Exception {
        Filter seeing = (request, next) -> {
            Response reply = next.handle(request);
            return reply.withHeader("Seen", "" + reply.status().code());
        };
        Handler route = seeing.around(RouteOptions.noDeadline().around(PASSING.around(_ -> missing())));

        assertThat(call(mapping(), route).header("Seen")).hasValue("404");
    }

    @Test
    void theCurrentRequestReachesAStreamedBodyAndEndsWithTheCall() throws Exception {
        Response reply = call(
                Router.builder(),
                _ -> Response.ok(Body.streaming(out ->
                        out.write(Request.current().orElseThrow().method().getBytes(UTF_8)))));

        assertThat(reply.body().text()).isEqualTo("GET");
        assertThat(Request.current()).isEmpty();
    }

    @Test
    void aRoutesDeadlineAndPoolApply() throws Exception {
        Handler late = RouteOptions.deadline(Duration.ofMillis(5))
                .and(RouteOptions.interruptOnCancel())
                .around(_ -> {
                    new CountDownLatch(1).await();
                    return Response.text("woke");
                });
        Handler pooled = RouteOptions.on(Execution.pool("plain", 1))
                .around(_ -> Response.text(Thread.currentThread().getName()));

        assertThat(call(Router.builder(), late).status()).isEqualTo(Status.GATEWAY_TIMEOUT);
        assertThat(Thread.interrupted()).isFalse();
        assertThat(call(Router.builder(), pooled).body().text()).isEqualTo("plain-1");
    }
}
