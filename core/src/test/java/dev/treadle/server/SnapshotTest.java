package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.Snapshot;
import dev.treadle.concurrent.Snapshot.Activity;
import dev.treadle.concurrent.Snapshot.InFlight;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

final class SnapshotTest {
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final String ROUTE = "GET /seen/{id}";
    private static final String GATE = "CountDownLatch.await";

    @RegisterExtension
    final Servers servers = new Servers();

    private final CountDownLatch gate = new CountDownLatch(1);
    private final Object monitor = new Object();

    @AfterEach
    void openGate() {
        gate.countDown();
    }

    private Response awaitGate() throws InterruptedException {
        gate.await();
        return Response.text("done");
    }

    private Server serve(Handler handler) throws IOException {
        return servers.start(Server.builder()
                .port(0)
                .handler(Router.builder().any("/seen/{id}", handler).build()));
    }

    private Wire call(Handler handler) throws IOException {
        return servers.connect(serve(handler)).request("GET /seen/1");
    }

    /** Leaves out any request that another test has left behind. */
    private static Snapshot take() {
        return new Snapshot(Snapshot.take().requests().stream()
                .filter(request -> request.route().contains("/seen"))
                .toList());
    }

    private static String tree(Activity activity) {
        return activity.children().isEmpty()
                ? activity.waitingFor()
                : activity.children().stream()
                        .map(SnapshotTest::tree)
                        .sorted()
                        .collect(Collectors.joining(", ", activity.waitingFor() + " [", "]"));
    }

    private static void awaitTrees(String... expected) {
        eventually()
                .untilAsserted(() -> assertThat(take().requests())
                        .map(request -> tree(request.activity()))
                        .containsExactlyInAnyOrder(expected));
    }

    private static Response forkAll(List<Callable<?>> tasks) throws InterruptedException {
        TaskScope.map(tasks, Callable::call);
        return Response.text("done");
    }

    @Test
    void requestsAreListedOldestFirstByRouteUntilTheyEnd() throws IOException {
        Server server = serve(_ -> awaitGate());
        Wire first = servers.connect(server).request("GET /seen/1?token=secret");
        eventually()
                .until(() -> take().requests().stream()
                        .anyMatch(request -> request.age().toMillis() >= 200));
        servers.connect(server).request("DELETE /seen/2");
        servers.connect(server);
        awaitTrees(GATE, GATE);

        Snapshot snapshot = take();
        assertThat(snapshot.requests()).map(InFlight::route).containsExactly(ROUTE, "DELETE /seen/{id}");
        assertThat(snapshot.toString()).startsWith("2 requests in flight\n").doesNotContain("secret");
        gate.countDown();
        assertThat(first.read().body()).isEqualTo("done");
        awaitTrees();
    }

    @Test
    void childrenOfNestedScopesPoolsAndCarryingExecutorsFormATree() throws IOException {
        Execution images = Execution.pool("images", 1);
        Callable<?> resize = () -> images.call(this::awaitGate);
        try (ExecutorService executor = TaskContext.carrying(Executors.newSingleThreadExecutor())) {
            try {
                call(_ -> forkAll(List.of(
                        () -> forkAll(List.of(this::awaitGate, this::awaitGate)),
                        resize,
                        resize,
                        () -> executor.submit(this::awaitGate).get())));

                awaitTrees(
                        "its subtasks [%1$s, FutureTask.get, its subtasks [%1$s, %1$s], limit 'images', pool 'images' [%1$s]]"
                                .formatted(GATE));
                assertThat(take().toString()).contains("""
                        GET /seen/{id}, waiting for its subtasks
                                    1 waiting for CountDownLatch.await
                                    1 waiting for FutureTask.get
                                    1 waiting for its subtasks
                                      2 waiting for CountDownLatch.await
                        """);
            } finally {
                gate.countDown();
            }
        }
    }

    @Test
    void eachKindOfWaitIsNamed() throws Exception {
        Limit orders =
                Limit.builder("orders-db").concurrency(1).queue(1).maxWait(LONG).build();
        try (ServerSocket database = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(database.getInetAddress(), database.getLocalPort());
                Limit.Permit _ = orders.acquire()) {
            List<Callable<?>> waits = List.of(
                    () -> orders.call(() -> 1),
                    () -> socket.getInputStream().read(),
                    () -> {
                        Thread.sleep(LONG);
                        return null;
                    },
                    () -> {
                        synchronized (monitor) {
                            return null;
                        }
                    },
                    () -> new CompletableFuture<>().get(),
                    () -> {
                        gate.await();
                        throw new IllegalStateException("ends the others");
                    });
            Wire wire;
            synchronized (monitor) {
                wire = call(_ -> {
                    try {
                        return forkAll(waits);
                    } catch (RuntimeException _) {
                        return Response.text("ended");
                    }
                });
                awaitTrees("its subtasks [CompletableFuture.get, " + GATE
                        + ", a monitor, a socket, limit 'orders-db', sleep]");
            }
            gate.countDown();
            assertThat(wire.read().body()).isEqualTo("ended");
        }
    }

    @Test
    void waitsForThePeerAndForReactiveCodeAreNamed() throws IOException {
        servers.connect(serve(request -> Response.text(request.body().text())))
                .request("POST /seen/1", "Content-Length: 1");
        call(_ -> Response.ok(Body.streaming(out -> {
            while (true) {
                out.write(new byte[65536]);
            }
        })));
        call(Handler.async(_ -> new CompletableFuture<>()));
        call(_ -> Response.ok(Body.of(_ -> {})));

        awaitTrees("the peer to send", "the peer to read", "a CompletionStage", "a body's publisher");
    }

    @Test
    void aPeersTextStaysEscapedAndShort() throws IOException {
        Server server = servers.start(Server.builder().port(0).handler(_ -> awaitGate()));
        servers.connect(server).request("GET /seen/%0A%1B%5B31m" + "x".repeat(5000));
        awaitTrees(GATE);

        assertThat(take().requests().getFirst().route()).matches("[ -~]{1,200}");
        assertThat(take().toString()).doesNotContain("\u001b");
    }

    @Test
    void equalStacksAreOneGroupAndTheTextStaysShort() throws IOException {
        int count = 500;
        Server server = servers.start(Server.builder()
                .listener(Listener.inMemory())
                .maxRequests(count)
                .handler(Router.builder().any("/seen/{id}", _ -> awaitGate()).build()));
        for (int i = 0; i < count; i++) {
            String head = (i == 0 ? "PUT" : "GET") + " /seen/" + i + " HTTP/1.1\r\nHost: test\r\n\r\n";
            server.connect().output().write(head.getBytes(StandardCharsets.US_ASCII));
        }

        eventually()
                .untilAsserted(() -> assertThat(take().groups()).singleElement().satisfies(group -> {
                    assertThat(group.threads()).isEqualTo(count);
                    assertThat(group.routes()).isEqualTo(Map.of(ROUTE, count - 1, "PUT /seen/{id}", 1));
                    assertThat(group.callSite().orElseThrow().getMethodName()).isEqualTo("awaitGate");
                }));
        assertThat(take().toString())
                .contains("and " + (count - 20) + " younger", count + " threads waiting for " + GATE)
                .hasSizeLessThan(10_000);
    }
}
