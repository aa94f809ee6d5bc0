package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Intake;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/** The content of a reply that the end of its connection delimits. */
record UnframedBody(Connection connection) implements Intake {
    @Override
    public int take(byte[] into, int offset, int count) throws IOException {
        int taken = connection.inbox().take(into, offset, count);
        if (taken < 0 && connection.mayBeTruncated()) {
            // RFC 9112 §9.8
            throw new BadMessageException(
                    "it has no length, and TLS ended with no close_notify, so it may be cut short");
        }
        return taken;
    }

    @Override
    public int available() {
        return connection.inbox().available();
    }

    @Override
    public void await(String waitingFor, long deadline, Cancellation signal, BooleanSupplier givenUp) {
        connection.inbox().await(waitingFor, deadline, signal, givenUp);
    }

    @Override
    public void wake() {
        connection.inbox().wake();
    }
}
