package dev.treadle.http;

import dev.treadle.internal.base.BulkInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.Flow;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;

/** The Reactive Streams TCK on {@link Body#publisher}. */
public final class BodyPublisherTckTest extends FlowPublisherVerification<ByteBuffer> {
    public BodyPublisherTckTest() {
        super(environment(), 100);
    }

    /** A signal may take long on a loaded machine. Only the waits for silence and between polls are always spent. */
    static TestEnvironment environment() {
        return new TestEnvironment(10_000, 20, 20);
    }

    /** Each subscriber gets a body of its own, whose stream gives one byte a read. */
    @Override
    public Flow.Publisher<ByteBuffer> createFlowPublisher(long elements) {
        return subscriber -> Body.of(new BulkInputStream() {
                    private long left = elements;

                    @Override
                    protected int readSome(byte[] into, int offset, int length) {
                        return left-- > 0 ? 1 : -1;
                    }
                })
                .publisher()
                .subscribe(subscriber);
    }

    @Override
    public Flow.Publisher<ByteBuffer> createFailedFlowPublisher() {
        InputStream broken = new BulkInputStream() {
            @Override
            protected int readSome(byte[] into, int offset, int length) throws IOException {
                throw new IOException("broken");
            }
        };
        return Body.of(broken).publisher();
    }
}
