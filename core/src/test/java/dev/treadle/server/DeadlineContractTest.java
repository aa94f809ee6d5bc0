package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A handler has only a moment after its deadline to answer for itself, which a busy machine can miss. So what depends on
 * that, or on something that must come before the deadline, is tried until it holds.
 */
class DeadlineContractTest extends Contract {
    private static final Duration SHORT = Duration.ofMillis(50);
    private static final Duration LONG = Duration.ofHours(1);

    private final CountDownLatch gate = new CountDownLatch(1);
    private final List<Completion> completions = new CopyOnWriteArrayList<>();

    private void serveInAHurry(Handler handler) throws IOException {
        Filter marking = (request, next) -> {
            request.onComplete(completions::add);
            return next.handle(request).withHeader("Filtered", "yes");
        };
        serve(transport.server().deadline(SHORT), marking.around(handler));
    }

    private static Response waitForCancellation() throws InterruptedException {
        Cancellation.current().sleep(LONG);
        return Response.text("slept");
    }

    private static void ignoreCancellation(Request request) {
        eventually().until(request.cancellation()::isCancelled);
    }

    private void awaitIdle() {
        eventually().until(() -> server.requests().running() == 0);
    }

    private static Response timeLeft(Request request) {
        return Response.text(request.cancellation()
                .timeLeft()
                .map(left -> left.toHours() + " h")
                .orElse("none"));
    }

    @Test
    void aHandlerThatHeedsItsDeadlineIsAnsweredThroughTheFilters() throws Exception {
        serveInAHurry(_ -> waitForCancellation());

        eventually().untilAsserted(() -> {
            HttpResponse<String> reply = get("/");
            assertThat(reply.statusCode()).isEqualTo(504);
            assertThat(reply.body()).contains("50 ms (deadline)");
            assertThat(reply.headers().firstValue("Filtered")).hasValue("yes");
        });
    }

    @Test
    void aRouteCanLengthenShortenOrDropTheServersDeadline() throws Exception {
        Handler reporting = DeadlineContractTest::timeLeft;
        serve(
                transport.server().deadline(Duration.ofHours(3)),
                Router.builder()
                        .get("/usual", reporting)
                        .get("/shorter", RouteOptions.deadline(SHORT).around(_ -> waitForCancellation()))
                        .group(
                                "/longer",
                                group -> group.options(RouteOptions.deadline(Duration.ofHours(9)))
                                        .get("/", reporting)
                                        .get("/none", RouteOptions.noDeadline().around(reporting))
                                        .get("/stream", request -> {
                                            request.markLongLived();
                                            return timeLeft(request);
                                        }))
                        .get("/stream", request -> {
                            request.markLongLived();
                            return timeLeft(request);
                        })
                        .build());

        assertThat(get("/usual").body()).isEqualTo("2 h");
        assertThat(get("/longer").body()).isEqualTo("8 h");
        assertThat(get("/longer/none").body()).isEqualTo("none");
        assertThat(get("/longer/stream").body()).isEqualTo("8 h");
        assertThat(get("/stream").body()).isEqualTo("none");
        assertThat(get("/shorter").statusCode()).isEqualTo(504);
    }

    @Test
    void aRouteBehindALambdaStillOutlivesTheServersDeadline() throws Exception {
        Handler route = RouteOptions.noDeadline().around(request -> {
            staysTrue(() -> !request.cancellation().isCancelled());
            return timeLeft(request);
        });
        serveInAHurry(request -> route.handle(request));

        eventually().untilAsserted(() -> assertThat(get("/").body()).isEqualTo("none"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "HEAD", "POST"})
    void aStuckHandlerIsAnsweredForAndKeepsItsPermitsUntilItEnds(String method) throws Exception {
        Limit limit = Limit.builder("stuck").concurrency(1).build();
        CountDownLatch closed = new CountDownLatch(1);
        serveInAHurry(Filter.limit(limit).around(_ -> {
            pass(gate);
            return Response.ok(Body.of(new ByteArrayInputStream(bytes(10)) {
                @Override
                public void close() {
                    closed.countDown();
                }
            }));
        }));

        assertThat(send(to("/").method(method, BodyPublishers.noBody())).statusCode())
                .isEqualTo(504);
        eventually().until(() -> limit.running() == 1);
        assertThat(server.requests().running()).isOne();
        assertThat(completions).isEmpty();

        gate.countDown();
        pass(closed);
        awaitIdle();
        assertThat(limit.running()).isZero();
        assertThat(completions)
                .singleElement()
                .extracting(Completion::status)
                .isEqualTo(Optional.of(Status.GATEWAY_TIMEOUT));
    }

    @Test
    void aLateDeferredReplyNeverRuns() throws Exception {
        AtomicBoolean ran = new AtomicBoolean();
        serve(transport.server().deadline(SHORT), request -> {
            ignoreCancellation(request);
            return Response.deferred(_ -> ran.set(true));
        });

        assertThat(get("/").statusCode()).isEqualTo(504);
        awaitIdle();
        assertThat(ran).isFalse();
    }

    @Test
    void theChildrenOfAScopeSeeTheRequestAndEndAtItsDeadline() throws Exception {
        List<String> seen = new CopyOnWriteArrayList<>();
        Handler fanOut = _ -> TaskScope.map(List.of(1, 2), _ -> {
                    seen.add(Request.current().orElseThrow().pathParam("id") + " "
                            + Cancellation.current().timeLeft().isPresent());
                    return waitForCancellation();
                })
                .getFirst();
        serveInAHurry(Router.builder().get("/{id}", fanOut).build());

        eventually().untilAsserted(() -> {
            seen.clear();
            assertThat(get("/7").statusCode()).isEqualTo(504);
            awaitIdle();
            assertThat(seen).containsExactly("7 true", "7 true");
        });
    }

    /** A reply that gets as far as {@code start} and then, in one of the ways there are, no further. */
    private Response stalling(Request request, Body.Writer start) {
        Body.Writer writer = out -> {
            start.writeTo(out);
            switch (request.queryParam("then").orElseThrow()) {
                case "throws" -> waitForCancellation();
                case "returns" -> {
                    CountDownLatch cancelled = new CountDownLatch(1);
                    request.cancellation().onCancel(cancelled::countDown);
                    pass(cancelled);
                }
                case "writes" -> {
                    ignoreCancellation(request);
                    out.write('b');
                    out.flush();
                }
                default -> pass(gate);
            }
        };
        return request.path().equals("/streamed")
                ? Response.ok(Body.streaming(writer))
                : Response.deferred(exchange -> writer.writeTo(exchange.start(Status.OK, Headers.EMPTY)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"throws", "returns", "writes", "sticks"})
    void aReplyThatHasBegunIsAbortedWhateverItsWriterDoes(String then) throws Exception {
        serveInAHurry(request -> stalling(request, out -> {
            out.write('a');
            out.flush();
        }));

        for (String path : List.of("/streamed", "/deferred")) {
            eventually().until(() -> {
                try {
                    assertThat(get(path + "?then=" + then).statusCode())
                            .as("a whole reply")
                            .isEqualTo(504);
                    return false;
                } catch (IOException _) {
                    return true;
                }
            });
        }
        gate.countDown();
        awaitIdle();
        assertThat(completions).allMatch(end -> end.failure().isPresent());
    }

    @ParameterizedTest
    @ValueSource(strings = {"throws", "returns", "writes", "sticks"})
    @Tag("slow")
    void aReplyOfWhichNothingHasLeftBecomesA504(String then) throws Exception {
        serveInAHurry(request -> stalling(request, out -> out.write('a')));

        assertThat(get("/streamed?then=" + then).statusCode()).isEqualTo(504);
        assertThat(get("/deferred?then=" + then).statusCode()).isEqualTo(504);
        assertThat(send(to("/deferred?then=" + then).HEAD()).statusCode()).isEqualTo(504);
        gate.countDown();
        awaitIdle();
    }

    @Test
    void aQuietSourceIsClosedAndItsReplyBecomesA504() throws Exception {
        serveInAHurry(_ -> Response.ok(Body.of(new InputStream() {
            private final Semaphore closed = new Semaphore(0);

            @Override
            public int read() throws IOException {
                closed.acquireUninterruptibly();
                throw new IOException("closed");
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return read();
            }

            @Override
            public void close() {
                closed.release();
            }
        })));

        // A client would try a GET again after a close.
        assertThat(send(to("/").POST(BodyPublishers.noBody())).statusCode()).isEqualTo(504);
        awaitIdle();
    }

    @Test
    void aDeferredReplyThatIsSentLateIsDiscarded() throws Exception {
        serveInAHurry(request -> Response.deferred(exchange -> {
            ignoreCancellation(request);
            exchange.send(Response.text("late"));
        }));

        assertThat(get("/").statusCode()).isEqualTo(504);
        awaitIdle();
    }

    @Test
    void aFileIsCutShortForAClientThatDoesNotRead(@TempDir Path folder) throws Exception {
        Path file = hugeFile(folder);
        serveInAHurry(_ -> Response.ok(Body.of(file)));

        eventually().untilAsserted(() -> {
            try (InputStream body = open("/")) {
                awaitIdle();
                assertThatIOException().isThrownBy(() -> body.transferTo(OutputStream.nullOutputStream()));
            } catch (IOException _) {
                // The reset overtook the head.
            }
        });
    }

    @Test
    void aHandlerIsNotInterruptedUnlessItsRouteAsks() throws Exception {
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        serveInAHurry(_ -> {
            pass(gate);
            interrupted.complete(Thread.interrupted());
            return Response.text("late");
        });

        assertThat(get("/").statusCode()).isEqualTo(504);
        gate.countDown();
        assertThat(result(interrupted)).isFalse();
    }

    @ParameterizedTest(name = "on a pool: {0}")
    @ValueSource(booleans = {false, true})
    void aRouteThatAsksIsInterruptedButItsHooksAreShielded(boolean pooled) throws Exception {
        CompletableFuture<String> hook = new CompletableFuture<>();
        RouteOptions where = RouteOptions.on(pooled ? Execution.pool("interrupted", 1) : Execution.virtual());
        serveInAHurry(where.and(RouteOptions.interruptOnCancel()).around(request -> {
            request.onComplete(() -> {
                try {
                    Cancellation.current().sleep(Duration.ofMillis(5));
                    hook.complete(Request.current().orElseThrow().path());
                } catch (InterruptedException | RuntimeException e) {
                    hook.completeExceptionally(e);
                }
            });
            try {
                new CountDownLatch(1).await();
                return Response.text("woke");
            } finally {
                Thread.currentThread().interrupt(); // As a library that restores it does.
            }
        }));

        eventually().untilAsserted(() -> {
            assertThat(get("/cleaned").statusCode()).isEqualTo(504);
            awaitIdle();
            assertThat(hook).isCompletedWithValue("/cleaned");
        });
    }
}
