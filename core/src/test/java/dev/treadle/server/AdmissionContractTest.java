package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Limit;
import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server's own bounds on requests in flight and on open streams. */
class AdmissionContractTest extends Contract {
    private static final Handler FINE = _ -> Response.text("fine");

    private final CountDownLatch gate = new CountDownLatch(1);

    private Router.Builder routes() {
        return Router.builder()
                .get("/plain", FINE)
                .get("/hold", _ -> {
                    pass(gate);
                    return Response.text("held");
                })
                .get("/events", request -> {
                    request.markLongLived();
                    request.markLongLived();
                    return Response.ok(Body.streaming(out -> {
                        out.flush();
                        pass(gate);
                        out.write('x');
                    }));
                });
    }

    private ServerBuilder oneAtATime(int queue) {
        return transport.server().maxRequests(1).maxQueuedRequests(queue).queueTimeout(Waits.PATIENCE);
    }

    @Test
    void requestsWaitTheirTurnAndOverflowIs503() throws Exception {
        serve(oneAtATime(1), routes().build());
        Future<HttpResponse<String>> holder = begin(to("/hold"));
        eventually().until(() -> server.requests().running() == 1);
        Future<HttpResponse<String>> waiter = begin(to("/plain"));
        eventually().until(() -> server.requests().waiting() == 1);

        HttpResponse<String> refused = get("/plain");
        gate.countDown();

        assertThat(refused.statusCode()).isEqualTo(503);
        assertThat(refused.headers().firstValue("Retry-After")).hasValue("10");
        servers.log.awaitLine("1 of 1 running (maxRequests)", "1 of 1 waiting (maxQueuedRequests)");
        assertThat(result(holder).body()).isEqualTo("held");
        assertThat(result(waiter).body()).isEqualTo("fine");
        eventually().until(() -> server.requests().running() == 0);
    }

    @Test
    void aRequestThatWaitsTooLongGets503() throws Exception {
        serve(oneAtATime(1).queueTimeout(Duration.ofMillis(20)), FINE);
        try (Limit.Permit _ = server.requests().acquire()) {
            HttpResponse<String> refused = get("/");

            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).hasValue("1");
            servers.log.awaitLine("no room after 20 ms (queueTimeout)");
        }
        assertThat(get("/").body()).isEqualTo("fine");
    }

    @Test
    void aWaitingRequestLeavesWithItsClientOrAtItsDeadline() throws Exception {
        Handler hurried = RouteOptions.deadline(Duration.ofMillis(20)).around(FINE);
        serve(
                oneAtATime(1).queueTimeout(Duration.ofMinutes(1)),
                routes().get("/hurried", hurried).build());
        try (Limit.Permit _ = server.requests().acquire()) {
            Future<?> waiter = begin(to("/plain"));
            eventually().until(() -> server.requests().waiting() == 1);
            waiter.cancel(true);
            eventually().until(() -> server.requests().waiting() == 0);

            assertThat(get("/hurried").statusCode()).isEqualTo(504);
            eventually().until(() -> server.requests().waiting() == 0);
        }
        assertThat(server.requests().running()).isZero();
    }

    @FunctionalInterface
    private interface Probe extends Handler {
        @Override
        default RouteOptions options(Request request) {
            return RouteOptions.exempt();
        }
    }

    @ParameterizedTest(name = "behind a filter: {0}")
    @ValueSource(booleans = {false, true})
    void exemptRoutesAnswerWhenTheServerIsFullHoweverTheyWereAdded(boolean filtered) throws Exception {
        Filter passing = (request, next) -> next.handle(request);
        Handler exempt = RouteOptions.exempt().around(FINE);
        Router app = routes().get("/route", exempt)
                .get("/filtered", passing.around(exempt))
                .group(
                        "/group",
                        group -> group.options(RouteOptions.exempt())
                                .get("/a", FINE)
                                .fallback(FINE))
                .mount(
                        "/mount",
                        Router.builder()
                                .options(RouteOptions.exempt())
                                .group("/in", in -> in.get("/a", FINE))
                                .build())
                .get(
                        "/nested/*",
                        Router.builder()
                                .get("/nested/a", exempt)
                                .get("/nested/b", FINE)
                                .build())
                .build();
        serve(oneAtATime(2), filtered ? passing.around(app) : app);

        try (Limit.Permit _ = server.requests().acquire()) {
            for (String path : List.of("/route", "/filtered", "/group/a", "/group/other", "/mount/in/a", "/nested/a")) {
                assertThat(get(path).body()).as(path).isEqualTo("fine");
            }
            assertThat(send(to("/route").HEAD()).statusCode()).isEqualTo(200);
            List<Future<?>> bounded = List.of(begin(to("/nested/b")), begin(to("/unknown")));
            eventually().until(() -> server.requests().waiting() == bounded.size());
        }
    }

    @Test
    void aLambdaHasTheOptionsOfItsInterface() throws Exception {
        Probe probe = _ -> Response.text("alive");
        serve(oneAtATime(0), routes().get("/probe", probe).build());

        try (Limit.Permit _ = server.requests().acquire()) {
            assertThat(get("/probe").body()).isEqualTo("alive");
        }
    }

    @Test
    void aLongLivedReplyCountsAmongTheStreamsAndNotTheRequests() throws Exception {
        serve(oneAtATime(1).maxStreams(1), routes().build());
        try (InputStream events = open("/events")) {
            assertThat(server.streams().running()).isOne();
            assertThat(server.requests().running()).isZero();
            assertThat(get("/plain").body()).isEqualTo("fine");

            assertThat(get("/events").statusCode()).isEqualTo(503);
            servers.log.awaitLine("1 of 1 running (maxStreams)");

            gate.countDown();
            assertThat(events).hasContent("x");
        }
        eventually().until(() -> server.streams().running() + server.requests().running() == 0);
    }
}
