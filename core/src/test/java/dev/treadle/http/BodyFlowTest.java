package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.helpers.test.AssertSubscriber;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What the TCK leaves open about bodies as publishers, and publishers as bodies. */
final class BodyFlowTest {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @Test
    void bytesSurviveManyTripsThroughAPublisher() throws IOException {
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            byte[] content = new byte[random.nextInt(1_000_000)];
            random.nextBytes(content);
            assertThat(Body.of(Body.of(content).publisher(), content.length).bytes())
                    .isEqualTo(content);
        }
    }

    @Test
    void emptyBuffersDoNotEndABody() throws IOException {
        Multi<ByteBuffer> buffers = Multi.createFrom().range(0, 41).map(i -> ByteBuffer.allocate(i / 40));

        assertThat(Body.of(buffers).bytes()).hasSize(1);
    }

    @Test
    void aPublisherThatIgnoresDemandFailsTheBodyAndIsCancelled() {
        AtomicBoolean cancelled = new AtomicBoolean();
        Flow.Subscription subscription = new Flow.Subscription() {
            @Override
            public void request(long count) {}

            @Override
            public void cancel() {
                cancelled.set(true);
            }
        };
        BodySubscriber subscriber = new BodySubscriber(_ -> {});
        subscriber.onSubscribe(subscription);
        for (int i = 0; i < 100; i++) {
            subscriber.onNext(ByteBuffer.allocate(1));
        }

        assertThat(cancelled).isTrue();
        assertThatIOException()
                .isThrownBy(subscriber::readAllBytes)
                .havingCause()
                .withMessageContaining("rule 1.1");
    }

    @Test
    void aPublisherThatThrowsFailsTheBody() {
        Body body = Body.of(_ -> {
            throw new IllegalStateException("refused");
        });

        assertThatIOException().isThrownBy(body::bytes).havingCause().withMessage("refused");
    }

    @Test
    void cancellationEndsAReadWhileThePublisherBlocks() {
        Cancellation signal = new Cancellation();
        CompletableFuture<Void> release = new CompletableFuture<>();
        Body body = Body.of(_ -> {
            signal.cancel(Cancellation.Reason.DEADLINE);
            release.join();
        });

        assertThatExceptionOfType(CancelledException.class).isThrownBy(() -> signal.call(body::bytes));
        release.complete(null);
    }

    @Test
    void aSubscriberThatStopsAskingHoldsNoThreadAndCanGoOnLater() throws Exception {
        CompletableFuture<Thread> emitter = new CompletableFuture<>();
        AssertSubscriber<ByteBuffer> subscriber = Multi.createFrom()
                .publisher(Body.of(new byte[100_000]).publisher())
                .invoke(() -> emitter.complete(Thread.currentThread()))
                .subscribe()
                .withSubscriber(AssertSubscriber.create(1));

        assertThat(emitter.get().join(PATIENCE)).isTrue();
        assertThat(subscriber.getItems()).hasSize(1);
        subscriber.request(3).awaitCompletion(PATIENCE);
    }

    @Test
    void cancellingClosesTheSourceOnce() {
        CountedSource source = new CountedSource();
        AssertSubscriber<ByteBuffer> subscriber = Multi.createFrom()
                .publisher(Body.of(source).publisher())
                .subscribe()
                .withSubscriber(AssertSubscriber.create());

        subscriber.awaitSubscription(PATIENCE).cancel();
        await().during(Duration.ofMillis(100)).until(() -> source.closes.get() == 1);
    }

    @Test
    void aSecondSubscriberToAStreamedBodyGetsAnError() throws IOException {
        Flow.Publisher<ByteBuffer> publisher = Body.of(new CountedSource()).publisher();

        assertThat(Body.of(publisher).text()).isEqualTo("abc");
        assertThatIOException()
                .isThrownBy(Body.of(publisher)::text)
                .havingCause()
                .withMessageContaining("only once");
    }
}
