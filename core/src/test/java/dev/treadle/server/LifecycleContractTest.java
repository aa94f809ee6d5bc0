package dev.treadle.server;

import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleContractTest extends Contract {
    private final List<Completion> completions = new CopyOnWriteArrayList<>();

    private void serveObserved(Handler handler) throws IOException {
        serve(request -> {
            request.onComplete(completion -> completions.add(completion));
            return handler.handle(request);
        });
    }

    /** Once the server has stopped, no second call can still be on its way. */
    private Completion onlyCompletion() {
        server.close();
        assertThat(completions).hasSize(1);
        return completions.getFirst();
    }

    @ParameterizedTest
    @CsvSource({
        "GET,/bytes,200,5",
        "HEAD,/bytes,200,0",
        "GET,/stream,200,70000",
        "HEAD,/stream,200,0",
        "GET,/file,200,50000",
        "GET,/pushed,201,3",
        "GET,/none,204,0"
    })
    void onCompleteRunsOnceAfterAReply(String method, String path, int status, long bodyBytes, @TempDir Path folder)
            throws Exception {
        serveObserved(Router.builder()
                .get("/bytes", _ -> Response.text("hello"))
                .get("/stream", _ -> Response.ok(Body.streaming(out -> out.write(bytes(70_000)))))
                .get("/file", _ -> Response.ok(Body.of(Files.write(folder.resolve("file"), bytes(50_000)))))
                .get(
                        "/pushed",
                        _ -> Response.deferred(exchange ->
                                exchange.start(Status.CREATED, Headers.EMPTY).write(bytes(3))))
                .get("/none", _ -> Response.of(Status.NO_CONTENT, Body.of("dropped")))
                .build());
        send(to(path).method(method, BodyPublishers.noBody()));
        assertThat(onlyCompletion())
                .isEqualTo(new Completion(Optional.of(Status.of(status)), bodyBytes, Optional.empty()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onCompleteRunsOnceWithWhatAHandlerThrew(boolean routed) throws Exception {
        Exception failure = new IOException("broken");
        Handler handler = _ -> {
            throw failure;
        };
        serveObserved(routed ? Router.builder().get("/", handler).build() : handler);
        get("/");
        Completion completion = onlyCompletion();
        assertThat(completion.status()).hasValue(Status.INTERNAL_SERVER_ERROR);
        assertThat(completion.failure()).containsSame(servers.log.awaitError()).containsSame(failure);
    }

    @Test
    void onCompleteWaitsForTheBodyAndRunsOnceWhenThatFails() throws Exception {
        CountDownLatch fail = new CountDownLatch(1);
        serveObserved(_ -> Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            pass(fail);
            throw new IOException("late");
        })));
        assertThat(open("/").read()).isEqualTo('a');
        assertThat(completions).isEmpty();
        fail.countDown();
        assertThat(onlyCompletion())
                .isEqualTo(new Completion(Optional.of(Status.OK), 1, Optional.of(servers.log.awaitError())));
    }

    @Test
    void onCompleteRunsOnceAndNothingIsLoggedWhenTheClientLeavesAStream() throws Exception {
        serveObserved(_ -> Response.ok(Body.streaming(out -> {
            for (int i = 0; i < 4096; i++) {
                out.write(new byte[65_536]);
            }
        })));
        open("/").close();
        hurryTheClose();
        assertThat(onlyCompletion().failure()).isPresent();
    }

    @Test
    void onCompleteCountsThePartOfAFileThatLeftBeforeTheClientDid(@TempDir Path folder) throws Exception {
        Path file = hugeFile(folder);
        serveObserved(_ -> Response.ok(Body.of(file)));
        try (InputStream in = open("/")) {
            in.skipNBytes(100_000);
        }
        hurryTheClose();
        Completion completion = onlyCompletion();
        assertThat(completion.failure()).isPresent();
        assertThat(completion.bodyBytes()).isBetween(100_000L, Files.size(file) - 1);
    }

    @Test
    void hooksRunLastFirstOnTheRequestsThreadAndSurviveOneThatThrows() throws Exception {
        List<String> calls = new CopyOnWriteArrayList<>();
        CompletableFuture<Request> kept = new CompletableFuture<>();
        serve(request -> {
            Thread own = Thread.currentThread();
            request.onComplete(() -> calls.add("first " + Thread.currentThread().equals(own)));
            request.onComplete(() -> {
                calls.add("second");
                throw new IllegalStateException("hook");
            });
            kept.complete(request);
            return Response.text("hello");
        });
        assertThat(get("/").body()).isEqualTo("hello");
        server.close();
        result(kept).onComplete(() -> calls.add("late"));
        assertThat(calls).containsExactly("second", "first true", "late");
        assertThat(servers.log.awaitError()).hasMessage("hook");
    }

    @Test
    void eachRequestHasAFreshNamedVirtualThread() throws Exception {
        List<Thread> threads = new CopyOnWriteArrayList<>();
        serve(_ -> {
            threads.add(Thread.currentThread());
            return Response.text("");
        });
        for (int i = 0; i < 20; i++) {
            get("/");
        }
        assertThat(threads)
                .hasSize(20)
                .doesNotHaveDuplicates()
                .allMatch(thread -> thread.isVirtual() && thread.getName().startsWith("treadle"));
    }

    @Test
    @SuppressWarnings("ThreadLocalUsage")
    void nothingPassesToARequestButTheClassLoaderCapturedAtStart() throws Exception {
        InheritableThreadLocal<String> local = new InheritableThreadLocal<>();
        ClassLoader captured = new ClassLoader("captured", null) {};
        result(inBackground(() -> {
            local.set("from the starter");
            Thread.currentThread().setContextClassLoader(captured);
            serve(_ -> {
                Thread thread = Thread.currentThread();
                String seen = local.get() + " " + thread.isInterrupted() + " "
                        + thread.getContextClassLoader().getName();
                local.set("from a request");
                thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
                thread.interrupt();
                return Response.text(seen);
            });
            return null;
        }));
        for (int i = 0; i < 5; i++) {
            assertThat(get("/").body()).isEqualTo("null false captured");
        }
    }

    @Test
    void aWriterRunsOnTheRequestsThreadAfterTheFiltersInsideTheirWrapper() throws Exception {
        List<String> steps = new CopyOnWriteArrayList<>();
        serve(Router.builder()
                .filter((request, next) -> {
                    Response response = next.handle(request);
                    steps.add("filter");
                    return response.aroundBody(body -> {
                        steps.add("enter");
                        body.call();
                        steps.add("leave");
                    });
                })
                .get("/", _ -> {
                    Thread own = Thread.currentThread();
                    return Response.ok(Body.streaming(
                            _ -> steps.add("write " + Thread.currentThread().equals(own))));
                })
                .build());
        get("/");
        assertThat(steps).containsExactly("filter", "enter", "write true", "leave");
    }
}
