package dev.treadle.http;

import java.nio.ByteBuffer;
import java.util.concurrent.Flow;
import org.reactivestreams.tck.flow.FlowSubscriberBlackboxVerification;

/** The Reactive Streams TCK on the subscriber behind {@link Body#of(Flow.Publisher)}. */
public final class BodySubscriberTckTest extends FlowSubscriberBlackboxVerification<ByteBuffer> {
    public BodySubscriberTckTest() {
        super(BodyPublisherTckTest.environment());
    }

    @Override
    public Flow.Subscriber<ByteBuffer> createFlowSubscriber() {
        return new BodySubscriber(_ -> {});
    }

    @Override
    public ByteBuffer createElement(int element) {
        return ByteBuffer.wrap(new byte[] {(byte) element});
    }
}
