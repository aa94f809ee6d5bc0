package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RouteLimitContractTest extends Contract {
    private final Limit limit = Limit.builder("orders")
            .concurrency(1)
            .queue(1)
            .maxWait(Duration.ofSeconds(20))
            .build();
    private final CountDownLatch gate = new CountDownLatch(1);
    private final AtomicInteger served = new AtomicInteger();

    private Router.Builder limited() {
        return Router.builder()
                .filter(Filter.limit(limit))
                .any("/quick", _ -> Response.text("served " + served.incrementAndGet()))
                .get("/hold", _ -> {
                    pass(gate);
                    return Response.text("held");
                })
                .get("/stream", _ -> Response.ok(Body.streaming(this::twoParts)))
                .get(
                        "/deferred",
                        _ -> Response.deferred(exchange -> twoParts(exchange.start(Status.OK, Headers.EMPTY))));
    }

    private void twoParts(OutputStream out) throws Exception {
        out.write('a');
        out.flush();
        pass(gate);
        out.write('b');
    }

    private Future<HttpResponse<String>> holdThePermit() {
        Future<HttpResponse<String>> holder = begin(to("/hold"));
        eventually().until(() -> limit.running() == 1);
        return holder;
    }

    private void assertAllReturned() {
        eventually().until(() -> server.requests().running() == 0 && limit.running() == 0 && limit.waiting() == 0);
    }

    @Test
    void overflowIs503WithRetryAfterAndOnlyTheLogNamesTheLimit() throws Exception {
        serve(limited().build());
        Future<HttpResponse<String>> holder = holdThePermit();
        Future<HttpResponse<String>> waiter = begin(to("/quick"));
        eventually().until(() -> limit.waiting() == 1);

        HttpResponse<String> refused = get("/quick");
        gate.countDown();

        assertThat(refused.statusCode()).isEqualTo(503);
        assertThat(refused.headers().firstValue("Retry-After")).hasValue("20");
        assertThat(refused.body()).doesNotContain("orders");
        servers.log.awaitLine("GET '/quick'", "limit 'orders' is full", "1 of 1 running", "1 of 1 waiting");
        assertThat(result(holder).body()).isEqualTo("held");
        assertThat(result(waiter).body()).isEqualTo("served 1");
        assertAllReturned();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/stream", "/deferred"})
    void thePermitLastsUntilTheBodyEnds(String path) throws Exception {
        serve(limited().build());
        try (InputStream body = open(path)) {
            assertThat(body.read()).isEqualTo('a');
            assertThat(limit.running()).isOne();
            gate.countDown();
            assertThat(body).hasContent("b");
        }
        assertAllReturned();
    }

    @Test
    void thePermitReturnsAfterAFailureInTheHandlerOrTheBodyAndAfterHead() throws Exception {
        serve(limited()
                .get("/throw", _ -> {
                    throw new HttpException(Status.CONFLICT, "taken");
                })
                .get(
                        "/cut",
                        _ -> Response.ok(Body.streaming(out -> {
                            out.write('a');
                            out.flush();
                            throw new IllegalStateException("the cursor broke");
                        })))
                .build());

        assertThat(get("/throw").statusCode()).isEqualTo(409);
        assertThat(send(to("/stream").HEAD()).statusCode()).isEqualTo(200);
        assertThatIOException().isThrownBy(() -> get("/cut"));

        assertThat(servers.log.awaitError()).hasMessage("the cursor broke");
        assertAllReturned();
    }

    @Test
    void thePermitReturnsWhenTheClientLeavesInMidStream() throws Exception {
        serve(limited()
                .get(
                        "/endless",
                        request -> Response.ok(Body.streaming(out -> {
                            out.flush();
                            request.cancellation().sleep(Duration.ofMinutes(1));
                        })))
                .build());

        open("/endless").close();

        assertAllReturned();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/stream", "/deferred"})
    void thePermitReturnsWhenAnOuterFilterDropsTheReply(String path) throws Exception {
        Filter dropping = (request, next) ->
                Response.text("not " + next.handle(request).status().code());
        serve(dropping.around(limited().build()));

        assertThat(get(path).body()).isEqualTo("not 200");
        assertAllReturned();
    }

    @Test
    void aFilterThatTriesAgainDoesNotWaitForItsOwnPermit() throws Exception {
        Filter retrying = (request, next) -> {
            next.handle(request);
            return next.handle(request);
        };
        serve(retrying.around(limited().build()));

        assertThat(get("/quick").body()).isEqualTo("served 2");
        assertAllReturned();
    }

    @Test
    void aGetWhoseClientLeavesGivesUpItsPlaceInTheQueue() throws Exception {
        serve(limited().build());
        Future<HttpResponse<String>> holder = holdThePermit();
        Future<?> waiter = begin(to("/quick"));
        eventually().until(() -> limit.waiting() == 1);

        waiter.cancel(true);

        eventually().until(() -> limit.waiting() == 0);
        gate.countDown();
        result(holder);
        assertAllReturned();
        assertThat(served).hasValue(0);
        assertThat(limit.refused()).isZero();
    }

    @Test
    void aPostWhoseClientLeavesKeepsItsPlaceAndRuns() throws Exception {
        serve(limited().build());
        Future<HttpResponse<String>> holder = holdThePermit();
        Future<?> waiter = begin(to("/quick").POST(BodyPublishers.noBody()));
        eventually().until(() -> limit.waiting() == 1);

        waiter.cancel(true);

        staysTrue(() -> limit.waiting() == 1);
        gate.countDown();
        result(holder);
        assertAllReturned();
        assertThat(served).hasValue(1);
    }

    @Test
    void aDeadlineEndsTheWaitInTheQueue() throws Exception {
        serve(transport.server().deadline(Duration.ofMillis(30)), limited().build());
        try (Limit.Permit _ = limit.acquire()) {
            assertThat(get("/quick").statusCode()).isEqualTo(504);
            eventually().until(() -> limit.waiting() == 0);
        }
        assertAllReturned();
        assertThat(served).hasValue(0);
    }

    @Test
    void aRefusalAfterTheHeadAbortsTheReplyWithAWarningAndNoError() throws Exception {
        serve(_ -> Response.ok(Body.streaming(out -> {
            out.flush();
            throw new LimitExceededException("reports", "is full", Duration.ZERO);
        })));

        assertThatIOException().isThrownBy(() -> get("/"));
        servers.log.awaitLine("after its reply began", "limit 'reports' is full");
    }
}
