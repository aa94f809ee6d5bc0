package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecutionContractTest extends Contract {
    private static final Handler THREAD = _ -> {
        Thread thread = Thread.currentThread();
        return Response.text(thread.isVirtual() ? "virtual" : thread.getName());
    };

    private final CountDownLatch gate = new CountDownLatch(1);

    @Test
    void aRouteRunsOnTheServersPoolUnlessItSaysOtherwise() throws Exception {
        try (ExecutorService own = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().name("own").factory())) {
            Handler onImages = RouteOptions.on(Execution.pool("images", 1)).around(THREAD);
            serve(
                    transport.server().execution(Execution.pool("all", 1)),
                    Router.builder()
                            .get("/usual", THREAD)
                            .get("/pool", onImages)
                            .get("/hidden", request -> onImages.handle(request))
                            .get("/executor", RouteOptions.on(Execution.on(own)).around(THREAD))
                            .get(
                                    "/virtual",
                                    RouteOptions.on(Execution.virtual()).around(THREAD))
                            .get("/exempt", RouteOptions.exempt().around(THREAD))
                            .build());

            assertThat(get("/usual").body()).isEqualTo("all-1");
            assertThat(get("/pool").body()).isEqualTo("images-1");
            assertThat(get("/hidden").body()).isEqualTo("images-1");
            assertThat(get("/executor").body()).isEqualTo("own");
            assertThat(get("/virtual").body()).isEqualTo("virtual");
            assertThat(get("/exempt").body()).isEqualTo("virtual");
        }
    }

    @ParameterizedTest(name = "set on the route: {0}")
    @ValueSource(booleans = {false, true})
    void filtersHandlerBodyAndHooksShareOneThread(boolean perRoute) throws Exception {
        Execution pool = Execution.pool("shared", 4);
        List<String> threads = new CopyOnWriteArrayList<>();
        Runnable note = () -> threads.add(Thread.currentThread().getName());
        Filter noting = (request, next) -> {
            note.run();
            request.onComplete(note);
            return next.handle(request);
        };
        Handler echo = request -> {
            note.run();
            byte[] content = request.body().bytes();
            return Response.ok(Body.streaming(out -> {
                note.run();
                out.write(content);
            }));
        };
        Router app = Router.builder()
                .filter(noting)
                .post("/", perRoute ? RouteOptions.on(pool).around(echo) : echo)
                .build();
        serve(perRoute ? transport.server() : transport.server().execution(pool), noting.around(app));

        byte[] content = bytes(1 << 20);
        assertThat(send(to("/").POST(BodyPublishers.ofByteArray(content)), BodyHandlers.ofByteArray())
                        .body())
                .isEqualTo(content);

        eventually().untilAsserted(() -> assertThat(threads).hasSize(6).containsOnly("shared-1"));
    }

    @Test
    void aFullPoolQueuesAndThenAnswers503WhileOtherRoutesGoOn() throws Exception {
        Limit limit = Limit.builder("render")
                .concurrency(1)
                .queue(1)
                .maxWait(Waits.PATIENCE)
                .build();
        Handler holding = RouteOptions.on(Execution.pool(limit)).around(_ -> {
            pass(gate);
            return Response.text("rendered");
        });
        serve(Router.builder().get("/render", holding).get("/other", THREAD).build());
        List<Future<HttpResponse<String>>> admitted = List.of(begin(to("/render")), begin(to("/render")));
        eventually().until(() -> limit.waiting() == 1);

        HttpResponse<String> refused = get("/render");
        assertThat(refused.statusCode()).isEqualTo(503);
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
        assertThat(get("/other").body()).isEqualTo("virtual");

        gate.countDown();
        for (Future<HttpResponse<String>> reply : admitted) {
            assertThat(result(reply).body()).isEqualTo("rendered");
        }
        eventually().until(() -> limit.running() + server.requests().running() == 0);
    }

    @Test
    void anExecutorsRejectionIs503() throws Exception {
        Execution full = Execution.on(_ -> {
            throw new RejectedExecutionException();
        });
        serve(transport.server().execution(full), THREAD);

        assertThat(get("/").statusCode()).isEqualTo(503);
        eventually().until(() -> server.requests().running() == 0);
    }

    @Test
    void aRequestThatAnExecutorTakesUpAfterItsDeadlineDoesNotRun() throws Exception {
        CompletableFuture<Runnable> queued = new CompletableFuture<>();
        AtomicBoolean ran = new AtomicBoolean();
        serve(
                transport.server().execution(Execution.on(queued::complete)).deadline(Duration.ofMillis(20)),
                _ -> Response.text("" + ran.getAndSet(true)));

        assertThat(get("/").statusCode()).isEqualTo(504);
        Runnable late = result(queued);
        eventually().until(() -> server.requests().running() == 0);
        late.run();
        assertThat(ran).isFalse();
    }

    @Test
    void anInterruptDoesNotPassFromOneRequestOnAPoolToTheNext() throws Exception {
        serve(transport.server().execution(Execution.pool("reused", 1)), request -> {
            request.onComplete(Thread.currentThread()::interrupt);
            return Response.text("" + Thread.currentThread().isInterrupted());
        });

        for (int i = 0; i < 3; i++) {
            assertThat(get("/").body()).isEqualTo("false");
        }
    }

    @Test
    void aHundredRequestsWaitForTheirStagesAtOnceOnAPoolOfTwo() throws Exception {
        Limit limit = Limit.builder("stages").concurrency(100).build();
        List<CompletableFuture<Response>> stages = new CopyOnWriteArrayList<>();
        Set<String> threads = ConcurrentHashMap.newKeySet();
        serve(
                transport.server().execution(Execution.pool("few", 2)),
                Router.builder()
                        .filter((request, next) -> {
                            Response response = next.handle(request);
                            return response.withHeader("Seen", response.body().text());
                        })
                        .filter(Filter.limit(limit))
                        .get("/", Handler.async(_ -> {
                            threads.add(Thread.currentThread().getName());
                            CompletableFuture<Response> stage = new CompletableFuture<>();
                            stages.add(stage);
                            return stage;
                        }))
                        .build());

        List<Future<HttpResponse<String>>> replies = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            replies.add(begin(to("/")));
        }
        eventually().until(() -> stages.size() == 100);
        assertThat(limit.running()).isEqualTo(100);
        stages.forEach(stage -> stage.complete(Response.text("real")));

        for (Future<HttpResponse<String>> reply : replies) {
            assertThat(result(reply).headers().firstValue("Seen")).hasValue("real");
        }
        assertThat(threads).isSubsetOf("few-1", "few-2");
        eventually().until(() -> limit.running() == 0);
    }

    @Test
    void aDeadlineCancelsAStageThatOnlyItsRequestWaitsFor() throws Exception {
        CompletableFuture<Response> stage = new CompletableFuture<>();
        serve(transport.server().deadline(Duration.ofMillis(20)), Handler.async(_ -> stage));

        assertThat(get("/").statusCode()).isEqualTo(504);
        eventually().until(stage::isCancelled);
    }

    @Test
    void theBodyOfAStageThatEndsTooLateIsClosed() throws Exception {
        CompletableFuture<Response> stage = new CompletableFuture<>();
        serve(transport.server().deadline(Duration.ofMillis(20)), Handler.async(_ -> stage.minimalCompletionStage()));
        assertThat(get("/").statusCode()).isEqualTo(504);
        eventually().until(() -> server.requests().running() == 0);

        Body late = Body.streaming(out -> out.write('a'));
        assertThat(stage.complete(Response.ok(late))).isTrue();

        eventually().untilAsserted(() -> assertThatThrownBy(late::stream).hasMessageContaining("closed"));
    }

    @Test
    void oneClientsLeavingDoesNotCancelAFutureThatAnotherWaitsFor() throws Exception {
        CompletableFuture<Response> shared = new CompletableFuture<>();
        serve(Handler.async(_ -> shared));
        Future<HttpResponse<String>> staying = begin(to("/"));
        eventually().until(() -> shared.getNumberOfDependents() == 1);
        Future<?> leaving = begin(to("/"));
        eventually().until(() -> shared.getNumberOfDependents() == 2);

        leaving.cancel(true);
        eventually().until(() -> server.requests().running() == 1);
        shared.complete(Response.text("for all"));

        assertThat(result(staying).body()).isEqualTo("for all");
    }

    @Test
    void aHandlerCanCloseItsOwnServerFromAnyThreadThatWorksForIt() throws Exception {
        CompletableFuture<Server> own = new CompletableFuture<>();
        serve(transport.server().execution(Execution.pool("closing", 1)), _ -> {
            own.join().close();
            return TaskScope.map(List.of("closed"), text -> {
                        own.join().stop(Waits.PATIENCE);
                        return Response.text(text);
                    })
                    .getFirst();
        });
        own.complete(server);

        assertThat(get("/").body()).isEqualTo("closed");
        assertThat(server.isReady()).isFalse();
    }
}
