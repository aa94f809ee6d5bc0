package dev.treadle.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.web.AccessLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

/** The program that a {@link Fork} runs. A byte on its input releases {@code /hold}, and the end of its input ends it. */
final class ForkedServer {
    private static final CompletableFuture<Server> SERVER = new CompletableFuture<>();
    private static final CompletableFuture<Void> STOPPED = new CompletableFuture<>();
    private static final CountDownLatch RELEASE = new CountDownLatch(1);
    private static final Set<String> CARRIERS = ConcurrentHashMap.newKeySet();

    private ForkedServer() {}

    public static void main(String[] args) throws Exception {
        ServerSocket database = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        daemon(() -> answer(database));
        daemon(ForkedServer::obeyInput);
        Router routes = Router.builder()
                .get("/hello", _ -> work(0))
                .get("/spin", _ -> work(1_000_000))
                .get("/carriers", _ -> Response.text("" + CARRIERS.size()))
                .get("/ready", _ -> Response.text("" + SERVER.join().isReady()))
                .get("/timer", _ -> {
                    Thread.sleep(1);
                    return Response.text("waited");
                })
                .get("/socket", _ -> {
                    try (Socket socket = new Socket(database.getInetAddress(), database.getLocalPort())) {
                        return Response.ok(Body.of(socket.getInputStream().readAllBytes()));
                    }
                })
                .get("/hog", _ -> {
                    SERVER.join().shutdown();
                    while (!STOPPED.isDone()) {
                        Thread.onSpinWait();
                    }
                    return Response.text("hogged");
                })
                .post("/upload", request -> Response.text("" + request.body().bytes().length))
                .get("/buffered", _ -> Response.text("" + SERVER.join().bufferedBytes()))
                .get("/overdue", RouteOptions.deadline(Duration.ofMillis(50)).around(_ -> {
                    while (RELEASE.getCount() > 0) {
                        Thread.onSpinWait();
                    }
                    return Response.text("late");
                }))
                .get("/connections", _ -> Response.text("" + SERVER.join().connectionCount()))
                .get("/hold", _ -> {
                    System.out.println("holding");
                    RELEASE.await();
                    return Response.text("released");
                })
                .build();
        ServerBuilder builder = Server.builder().port(0).handler(routes);
        if (args.length > 0) {
            builder.exitDelay(Duration.ZERO).stopGrace(Duration.parse(args[0]));
        }
        if (System.getProperty("accessLog") != null) {
            builder.observer(AccessLog.toFile(Path.of(System.getProperty("accessLog")), AccessLog.Format.COMMON));
        }
        SERVER.complete(builder.start());
        System.out.println("port " + SERVER.join().port() + ".");
        if (Boolean.getBoolean("outlive")) {
            SERVER.join().await();
            STOPPED.complete(null);
            System.out.println("stopped");
            RELEASE.await();
        }
        // Returning shows that the server keeps the JVM alive.
    }

    private static Response work(long nanos) {
        String thread = Thread.currentThread().toString();
        CARRIERS.add(thread.substring(thread.indexOf('@')));
        long start = System.nanoTime();
        while (System.nanoTime() - start < nanos) {
            Thread.onSpinWait();
        }
        return Response.text("hello");
    }

    private static void daemon(Callable<?> task) {
        Thread.ofPlatform().daemon().start(new FutureTask<>(task));
    }

    /** Answers late enough that the caller really parks, as it would in JDBC. */
    private static Void answer(ServerSocket database) throws IOException, InterruptedException {
        while (true) {
            try (Socket socket = database.accept()) {
                Thread.sleep(2);
                socket.getOutputStream().write("waited".getBytes(UTF_8));
            }
        }
    }

    private static Void obeyInput() throws IOException {
        while (System.in.read() >= 0) {
            RELEASE.countDown();
        }
        Runtime.getRuntime().halt(1);
        return null;
    }
}
