package dev.treadle.client;

import static dev.treadle.client.CallRig.eventually;
import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.inBackground;
import static dev.treadle.client.CallRig.noise;
import static dev.treadle.client.CallRig.result;
import static dev.treadle.client.CallRig.running;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Filter;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way for a call to end frees its permit, which the rig checks, and its connection. */
class CallLifeTest {
    private static final Request GET = Request.get("/");
    private static final String STALLED = "HTTP/1.1 200 OK|Content-Length: 1000||x";

    @RegisterExtension
    final CallRig rig = new CallRig();

    private final List<Completion> completions = new CopyOnWriteArrayList<>();

    private final Filter watching = (request, next) -> {
        request.onComplete((Consumer<Completion>) completions::add);
        return next.handle(request);
    };

    private static int waiting(Client client) {
        return client.limits().getFirst().waiting();
    }

    @Test
    void theTimeoutCoversABodyThatStallsOrDripsBufferedOrStreamed() throws Exception {
        CannedServer dripping = rig.script(line -> {
            line.nextRequest();
            line.send(STALLED);
            for (int i = 1; i < 1000; i++) {
                Thread.sleep(20);
                line.send("x");
            }
        });

        for (CannedServer server : List.of(rig.always(STALLED), dripping)) {
            Client client = rig.client(server.uri).withTimeout(CallRig.SHORT);

            failure(Kind.TIMEOUT, () -> client.send(GET));
            failure(Kind.TIMEOUT, () -> client.open(GET).body().stream().readAllBytes());

            eventually().until(() -> server.finished.get() == server.accepted.get());
        }
    }

    @Test
    void theTimeoutFreesAReplyThatNobodyReadsAndItsHooksHearWhy() throws Exception {
        CannedServer server = rig.always(STALLED);
        Client client = rig.client(server.uri, builder -> builder.filter(watching));

        Response reply = client.withTimeout(Rig.ROOMY).open(GET);

        server.awaitFinished(1);
        failure(Kind.TIMEOUT, () -> reply.body().bytes());
        eventually().until(() -> !completions.isEmpty());
        assertThat(completions)
                .singleElement()
                .satisfies(end -> assertThat(end.failure()).containsInstanceOf(ClientException.class));
    }

    @Test
    void filtersSeeTheTimeoutAsTheCallerDoes() throws Exception {
        Client client = rig.client(
                rig.always("").uri, builder -> builder.filter(watching).timeout(CallRig.SHORT));

        failure(Kind.TIMEOUT, () -> client.send(GET));

        eventually().until(() -> !completions.isEmpty());
        assertThat(completions.getFirst().failure().orElseThrow())
                .isInstanceOf(ClientException.class)
                .hasMessageContaining("(timeout)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", STALLED})
    void silenceMeetsTheReadTimeout(String reply) throws Exception {
        CannedServer server = rig.always(reply);
        Client client = rig.client(server.uri).withReadTimeout(Duration.ofMillis(50));

        assertThat(failure(Kind.TIMEOUT, () -> client.send(GET))).hasMessageContaining("(readTimeout)");

        server.awaitFinished(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", STALLED})
    void aCancellationAnInterruptOrACancelledFutureEndsTheCall(String reply) throws Exception {
        CannedServer server = rig.always(reply);
        Client client = rig.client(server.uri);
        Cancellation signal = new Cancellation();
        Future<Response> cancelled = inBackground(() -> signal.call(() -> client.send(GET)));
        Future<Response> async = client.sendAsync(GET);
        FutureTask<Boolean> interrupted = new FutureTask<>(
                () -> catchThrowable(() -> client.send(GET)) instanceof InterruptedIOException && Thread.interrupted());
        Thread platform = Thread.ofPlatform().daemon().start(interrupted);
        server.awaitRequests(3);

        signal.cancel(Reason.REQUESTED);
        async.cancel(false);
        platform.interrupt();

        assertThatThrownBy(() -> result(cancelled)).isInstanceOf(CancelledException.class);
        assertThat(result(interrupted)).as("it threw, and kept the interrupt").isTrue();
        server.awaitFinished(3);
    }

    @Test
    void aCallerThatIsCancelledOrInterruptedAlreadySendsNothing() throws Exception {
        CannedServer server = rig.always(CannedServer.OK);
        Client client = rig.client(server.uri);
        client.send(GET);
        Cancellation signal = new Cancellation();
        signal.cancel(Reason.REQUESTED);

        assertThatThrownBy(() -> signal.call(() -> client.send(GET))).isInstanceOf(CancelledException.class);
        Thread.currentThread().interrupt();
        Throwable thrown = catchThrowable(() -> client.send(GET));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(thrown).isInstanceOf(InterruptedIOException.class);

        client.send(GET);
        assertThat(server.requests).hasSize(2);
        assertThat(server.accepted).hasValue(1);
    }

    @Test
    void aCancellationAsTheFiltersReturnIsSeenAsOne() throws Exception {
        Cancellation signal = new Cancellation();
        Client client = rig.client(rig.always(STALLED).uri).withFilter(watching).withFilter((request, next) -> {
            Response response = next.handle(request);
            signal.cancel(Reason.REQUESTED);
            return response;
        });

        assertThatThrownBy(() -> signal.call(() -> client.open(GET).body().bytes()))
                .isInstanceOf(CancelledException.class);
    }

    @Test
    void aHandlersDeadlineEndsItsCalls() throws Exception {
        CannedServer silent = rig.always("");
        Client downstream = rig.client(silent.uri);
        String front = rig.serve(Server.builder()
                .deadline(CallRig.SHORT)
                .handler(_ -> downstream.sendAsync(GET).get()));

        assertThat(rig.client(front).send(GET).status()).isEqualTo(Status.GATEWAY_TIMEOUT);

        eventually().until(() -> running(downstream) == 0 && silent.finished.get() == silent.accepted.get());
    }

    @Test
    void aSiblingsFailureEndsACallInAScope() throws Exception {
        CannedServer silent = rig.always("");
        Client client = rig.client(silent.uri);

        try (var scope = TaskScope.open()) {
            scope.fork(() -> client.send(GET));
            silent.awaitRequests(1);
            scope.fork(() -> client.send(Request.get(rig.once("nonsense|").uri)));

            assertThatThrownBy(scope::join).cause().isInstanceOf(ClientException.class);
        }

        silent.awaitFinished(1);
    }

    @Test
    void aReplyOpenedInAScopeOutlivesIt() throws Exception {
        Client client = rig.client(rig.always(CannedServer.OK).uri);

        List<Response> replies = TaskScope.map(List.of(GET, GET), client::open);

        for (Response reply : replies) {
            assertThat(reply.body().text()).isEqualTo("ok");
        }
    }

    @Test
    void aFutureFailsWithTheCallsOwnException() throws Exception {
        Future<Response> call = rig.client(rig.once("").uri).sendAsync(GET);

        failure(Kind.DISCONNECTED, () -> result(call));
    }

    @Test
    void aFullQueueOrALongWaitIsRefusedByNameAndOtherHostsAreSpared() throws Exception {
        String stalled = rig.always(STALLED).uri;
        Client client =
                rig.client(stalled, builder -> builder.maxCallsPerHost(1).maxQueuedCalls(1));
        Client hasty = rig.client(stalled, builder -> builder.maxCallsPerHost(1).queueTimeout(Duration.ofMillis(20)));

        try (Response _ = client.open(GET);
                Response _ = hasty.open(GET)) {
            Future<Response> queued = client.sendAsync(GET);
            eventually().until(() -> waiting(client) == 1);

            assertThatThrownBy(() -> client.send(GET))
                    .isInstanceOf(LimitExceededException.class)
                    .hasMessageContainingAll(stalled, "maxQueuedCalls");
            assertThatThrownBy(() -> hasty.send(GET))
                    .isInstanceOf(LimitExceededException.class)
                    .hasMessageContaining("queueTimeout");
            queued.cancel(false);
            eventually().until(() -> waiting(client) == 0);
            failure(
                    Kind.TIMEOUT,
                    () -> client.withTimeout(Duration.ofMillis(20)).send(GET));
            client.longLived().open(GET).close();
            assertThat(client.send(Request.get(rig.always(CannedServer.OK).uri))
                            .body()
                            .text())
                    .isEqualTo("ok");
        }
    }

    @Test
    void closingTheClientFailsCallsThatRunWaitOrComeLater() throws Exception {
        CannedServer server = rig.always(STALLED);
        Client client = rig.client(server.uri, builder -> builder.maxCallsPerHost(1));
        Response unread = client.open(GET);
        Future<Response> running = client.longLived().sendAsync(GET);
        Future<Response> queued = client.sendAsync(GET);
        eventually().until(() -> waiting(client) == 1 && server.requests.size() == 2);

        client.close();

        failure(Kind.CLOSED, () -> result(running));
        failure(Kind.CLOSED, () -> result(queued));
        failure(Kind.CLOSED, () -> client.send(GET));
        failure(Kind.CLOSED, () -> unread.body().bytes());
        server.awaitFinished(2);
    }

    @Test
    void aReplyThatIsLostUnclosedIsFreedAndReported() throws Exception {
        CannedServer server = rig.always(STALLED);
        rig.client(server.uri, builder -> builder.filter(watching)).open(GET);

        eventually().pollInterval(Duration.ofMillis(50)).until(() -> {
            System.gc();
            return server.finished.get() == 1;
        });

        eventually()
                .until(() -> rig.log.stream().anyMatch(line -> line.contains("neither read to its end nor closed")));
        eventually().untilAsserted(() -> assertThat(completions).hasSize(1));
    }

    @Test
    void aReplyThatAFilterDropsSpoilsOrThrowsPastIsFreed() throws Exception {
        CannedServer server = rig.always(STALLED);
        Client client = rig.client(server.uri, builder -> builder.filter(watching));

        client.withFilter((request, next) -> next.handle(request).withBody(Body.of("other")))
                .open(GET);
        assertThatThrownBy(() -> client.withFilter((request, next) -> {
                            throw new IllegalStateException("after " + next.handle(request));
                        })
                        .open(GET))
                .hasMessageStartingWith("after 200");
        assertThatThrownBy(() -> client.withFilter((request, next) -> {
                            Response response = next.handle(request);
                            response.body().stream();
                            return response;
                        })
                        .open(GET))
                .hasMessageContaining("only once");

        assertThat(running(client)).isZero();
        assertThat(completions).hasSize(3);
        server.awaitFinished(3);
    }

    @Test
    void hooksRunOnceWhenTheBodyEnds() throws Exception {
        Client client = rig.client(rig.always(CannedServer.OK).uri, builder -> builder.filter(watching));

        try (Response reply = client.open(GET)) {
            assertThat(completions).isEmpty();
            reply.body().bytes();
        }
        client.send(GET);

        Completion whole = new Completion(Optional.of(Status.OK), 2, Optional.empty());
        assertThat(completions).containsExactly(whole, whole);
    }

    @Test
    void sendLeavesNothingToCloseThoughAFilterStreamsTheBody() throws Exception {
        Client client = rig.client(rig.always(CannedServer.OK).uri)
                .withFilter((request, next) -> {
                    Response response = next.handle(request);
                    return response.withBody(Body.streaming(response.body()::writeTo));
                })
                .withFilter(watching);

        Response reply = client.send(GET);

        assertThat(completions).hasSize(1);
        assertThat(reply.body().isRepeatable()).isTrue();
        assertThat(reply.body().text()).isEqualTo("ok");
    }

    @Test
    void aFiltersStreamThatEndsWhenItIsClosedDoesNotPassForWhole() throws Exception {
        CountDownLatch closed = new CountDownLatch(1);
        InputStream quiet = new InputStream() {
            @Override
            public int read() {
                eventually().until(() -> closed.getCount() == 0);
                return -1;
            }

            @Override
            public int read(byte[] into, int offset, int count) {
                return read();
            }

            @Override
            public void close() {
                closed.countDown();
            }
        };
        Client client =
                rig.client("http://service.test", builder -> builder.filter((_, _) -> Response.ok(Body.of(quiet))));

        failure(
                Kind.TIMEOUT,
                () -> client.withTimeout(Duration.ofMillis(50)).open(GET).body().bytes());
    }

    @Test
    void callsThatAreEndedAtRandomNeverSpoilTheOthers() throws Exception {
        Client client =
                rig.client(rig.serve(request -> Response.ok(request.body())), builder -> builder.maxCallsPerHost(4));
        List<Future<?>> callers = new ArrayList<>();

        for (int seed = 0; seed < 8; seed++) {
            Random random = new Random(seed);
            Client view = seed % 2 == 0 ? client : client.withVersion(Version.HTTP_2);
            callers.add(inBackground(() -> {
                for (int i = 0; i < 40; i++) {
                    byte[] bytes = noise(1 + random.nextInt(100_000));
                    Request request = Request.post("/", Body.of(bytes));
                    Future<Response> doomed = view.sendAsync(request);
                    view.open(request).close();
                    doomed.cancel(false);
                    assertThat(view.send(request).body().bytes()).isEqualTo(bytes);
                }
                return null;
            }));
        }

        for (Future<?> caller : callers) {
            result(caller);
        }
    }
}
