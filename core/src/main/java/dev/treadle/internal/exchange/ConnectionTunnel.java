package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Outbox;
import dev.treadle.internal.net.Pace;
import java.io.IOException;

/** A tunnel that is a whole connection. The connection's reader lends it the inbox. */
public final class ConnectionTunnel extends OpenTunnel {
    /** Writes up to this size are gathered. Past it, a gathering write is cheaper than the copy. */
    private static final int MAX_COPIED_BYTES = 16 * 1024;

    private static final byte[] NOTHING = {};

    private final Connection connection;
    private final Pace pace = new Pace();

    public ConnectionTunnel(Connection connection, Cancellation cancellation, long readTimeout) {
        super(connection, connection.inbox(), cancellation, readTimeout);
        this.connection = connection;
    }

    @Override
    protected void write(byte[] bytes, int offset, int count) throws IOException {
        Outbox outbox = connection.outbox();
        if (count > MAX_COPIED_BYTES) {
            outbox.write(bytes, offset, count, NOTHING, cancellation());
            pace.wrote(count);
            return;
        }
        int held;
        synchronized (outbox) {
            ByteBuilder out = outbox.buffer(Math.max(count, 128));
            out.append(bytes, offset, count);
            held = out.length();
        }
        if (held > MAX_COPIED_BYTES) {
            outbox.flush(cancellation());
            pace.wrote(held);
        }
    }

    /** Answers to messages that came together leave together. Off the reader's thread, a stale look costs a turn. */
    @Override
    protected void flush() throws IOException {
        Outbox outbox = connection.outbox();
        if (connection.inbox().cursor().remaining() > 0) {
            synchronized (outbox) {
                if (outbox.room() > 0 && !connection.isClosed()) {
                    outbox.pushNextTurn();
                    return;
                }
            }
        }
        outbox.flush(cancellation());
        pace.wrote(0);
    }

    @Override
    protected void endOutput() throws IOException {
        connection.outbox().flush(cancellation());
        connection.shutdownOutput();
    }

    @Override
    public void abort() {
        connection.abort();
    }
}
