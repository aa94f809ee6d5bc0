package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.stalled;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Bodies and replies that pass through the operators of two independent libraries, on a real server. */
@ParameterizedClass
@EnumSource(ReactiveTest.Library.class)
final class ReactiveTest {
    enum Library {
        MUTINY {
            @Override
            Flow.Publisher<ByteBuffer> generate(Supplier<ByteBuffer> next, long count) {
                return Multi.createFrom().<Long, ByteBuffer>generator(() -> 0L, (sent, emitter) -> {
                    if (sent == count) {
                        emitter.complete();
                    } else {
                        emitter.emit(next.get());
                    }
                    return sent + 1;
                });
            }

            @Override
            Flow.Publisher<ByteBuffer> watch(Flow.Publisher<ByteBuffer> source, Runnable onCancel) {
                return Multi.createFrom().publisher(source).onCancellation().invoke(onCancel);
            }

            @Override
            CompletionStage<Response> count(Flow.Publisher<ByteBuffer> source) {
                return Multi.createFrom()
                        .publisher(source)
                        .collect()
                        .in(AtomicLong::new, (total, buffer) -> total.addAndGet(buffer.remaining()))
                        .map(total -> Response.text("" + total))
                        .subscribeAsCompletionStage();
            }

            @Override
            CompletionStage<Response> failLater(RuntimeException failure) {
                return Uni.createFrom()
                        .item(1)
                        .onItem()
                        .delayIt()
                        .by(Duration.ofMillis(1))
                        .<Response>chain(() -> Uni.createFrom().failure(failure))
                        .subscribeAsCompletionStage();
            }

            @Override
            CompletionStage<Response> never(Runnable onCancel) {
                return Uni.createFrom()
                        .<Response>nothing()
                        .onCancellation()
                        .invoke(onCancel)
                        .subscribeAsCompletionStage();
            }
        },
        REACTOR {
            @Override
            Flow.Publisher<ByteBuffer> generate(Supplier<ByteBuffer> next, long count) {
                return JdkFlowAdapter.publisherToFlowPublisher(
                        Flux.<ByteBuffer>generate(sink -> sink.next(next.get())).take(count));
            }

            @Override
            Flow.Publisher<ByteBuffer> watch(Flow.Publisher<ByteBuffer> source, Runnable onCancel) {
                return JdkFlowAdapter.publisherToFlowPublisher(
                        JdkFlowAdapter.flowPublisherToFlux(source).doOnCancel(onCancel));
            }

            @Override
            CompletionStage<Response> count(Flow.Publisher<ByteBuffer> source) {
                return JdkFlowAdapter.flowPublisherToFlux(source)
                        .reduce(0L, (total, buffer) -> total + buffer.remaining())
                        .map(total -> Response.text("" + total))
                        .toFuture();
            }

            @Override
            CompletionStage<Response> failLater(RuntimeException failure) {
                return Mono.delay(Duration.ofMillis(1))
                        .then(Mono.<Response>error(failure))
                        .toFuture();
            }

            @Override
            CompletionStage<Response> never(Runnable onCancel) {
                return Mono.<Response>never().doOnCancel(onCancel).toFuture();
            }
        };

        /** Calls the supplier inside {@code request}, once for each item that is asked for. */
        abstract Flow.Publisher<ByteBuffer> generate(Supplier<ByteBuffer> next, long count);

        abstract Flow.Publisher<ByteBuffer> watch(Flow.Publisher<ByteBuffer> source, Runnable onCancel);

        abstract CompletionStage<Response> count(Flow.Publisher<ByteBuffer> source);

        abstract CompletionStage<Response> failLater(RuntimeException failure);

        abstract CompletionStage<Response> never(Runnable onCancel);
    }

    @RegisterExtension
    final Servers servers = new Servers();

    @Parameter
    Library library;

    @AutoClose
    private final SubmissionPublisher<ByteBuffer> feed = new SubmissionPublisher<>();

    private final CountDownLatch cancelled = new CountDownLatch(1);

    private static ByteBuffer buffer(String text) {
        return ByteBuffer.wrap(text.getBytes(ISO_8859_1));
    }

    private Wire serve(Flow.Publisher<ByteBuffer> source) throws IOException {
        return servers.connect(_ -> Response.ok(Body.of(library.watch(source, cancelled::countDown))));
    }

    private Wire firstOfFeed() throws IOException {
        Wire wire = serve(feed).request("GET /");
        eventually().until(feed::hasSubscribers);
        feed.submit(buffer("first"));
        assertThat(wire.readHead().status()).isEqualTo(200);
        assertThat(wire.readChunk()).isEqualTo("first");
        return wire;
    }

    @Test
    void demandFollowsASlowClientAndItsDisconnectCancels() throws Exception {
        AtomicLong emitted = new AtomicLong();
        ByteBuffer constant = ByteBuffer.allocate(64 * 1024);
        Supplier<ByteBuffer> next = () -> {
            emitted.addAndGet(constant.capacity());
            return constant;
        };
        Wire wire = serve(library.generate(next, 10_000)).request("GET /");

        long ahead = stalled(emitted::get);
        assertThat(ahead).isLessThan(32 << 20);
        wire.take(Math.toIntExact(ahead + 1));
        assertThat(emitted).hasValueGreaterThan(ahead);
        wire.reset();
        pass(cancelled);
    }

    @Test
    void aLoneItemIsFlushedAtOnceAndADisconnectCancelsAQuietPublisher() throws Exception {
        firstOfFeed().close();

        pass(cancelled);
    }

    @Test
    void aPublisherThatBlocksBetweenItemsHoldsNoneBackAndCanBeCancelled() throws Exception {
        CompletableFuture<ByteBuffer> second = new CompletableFuture<>();
        AtomicInteger calls = new AtomicInteger();
        Wire wire = serve(library.generate(() -> calls.getAndIncrement() == 0 ? buffer("first") : second.join(), 2));
        try {
            wire.request("GET /").readHead();
            assertThat(wire.readChunk()).isEqualTo("first");
            wire.reset();
            pass(cancelled);
        } finally {
            second.complete(buffer("second"));
        }
    }

    @Test
    void aClientThatHalfClosesGetsAllOfAPublisherThatIsReady() throws IOException {
        Wire wire = serve(library.generate(() -> buffer("ab"), 1000));

        assertThat(wire.request("GET /").halfClose().read().body()).isEqualTo("ab".repeat(1000));
    }

    @Test
    void headNeverSubscribes() throws IOException {
        AtomicInteger subscriptions = new AtomicInteger();
        Wire wire = serve(_ -> subscriptions.incrementAndGet());

        assertThat(wire.request("HEAD /").readHead().status()).isEqualTo(200);
        wire.assertReusable();
        assertThat(subscriptions).hasValue(0);
    }

    @Test
    void anErrorInMidStreamAbortsTheReply() throws IOException {
        Wire wire = firstOfFeed();
        feed.closeExceptionally(new IllegalStateException("the feed broke"));

        assertThatIOException().isThrownBy(wire::readChunk);
        assertThat(servers.log.awaitError()).hasRootCauseMessage("the feed broke");
    }

    @Test
    void anErrorBeforeTheFirstItemIsA500() throws IOException {
        feed.closeExceptionally(new IllegalStateException("the feed broke"));

        assertThat(serve(feed).get("/").status()).isEqualTo(500);
        assertThat(servers.log.awaitError()).hasRootCauseMessage("the feed broke");
    }

    @Test
    void aRequestBodyIsReducedToAnAsyncReply() throws IOException {
        Wire wire = servers.connect(
                Handler.async(request -> library.count(request.body().publisher())));

        wire.request("POST /", "Content-Length: 300000", "Expect: 100-continue");
        assertThat(wire.read().status()).isEqualTo(100);
        assertThat(wire.send("x".repeat(300_000)).read().body()).isEqualTo("300000");
        assertThat(wire.get("/").body()).isEqualTo("0");
    }

    @Test
    void aRequestBodyThatIsCutShortIsA400() throws IOException {
        Wire wire = servers.connect(
                Handler.async(request -> library.count(request.body().publisher())));

        wire.request("POST /", "Content-Length: 10").send("abc").halfClose();
        assertThat(wire.read().status()).isEqualTo(400);
    }

    @Test
    void anEchoStreamsBothWays() throws Exception {
        Wire wire = servers.connect(
                request -> Response.ok(Body.of(library.watch(request.body().publisher(), cancelled::countDown))));
        String rest = Wire.letters(3_000_000, 1);

        Wire.Reply head = wire.request("POST /", "Content-Length: " + (4 + rest.length()))
                .send("ping")
                .readHead();
        assertThat(wire.readChunk()).isEqualTo("ping");
        Future<Wire> sent = Waits.inBackground(() -> wire.send(rest));
        assertThat(wire.readBody(head).body().equals(rest)).isTrue();
        Waits.result(sent).assertReusable();
    }

    @Test
    void theFailureOfAStageIsMappedLikeAThrownOne() throws IOException {
        Wire wire = servers.connect(Handler.async(_ -> library.failLater(new HttpException(Status.GONE, "sold"))));

        assertThat(wire.get("/").status()).isEqualTo(410);
    }

    @Test
    void aDisconnectCancelsTheWorkBehindAStage() throws Exception {

        servers.connect(Handler.async(_ -> library.never(cancelled::countDown)))
                .request("GET /")
                .close();

        pass(cancelled);
    }
}
