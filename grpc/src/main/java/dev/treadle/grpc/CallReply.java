package dev.treadle.grpc;

import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the reply of a call on its exchange. What is not flushed waits for the status, so a unary reply is one write. The
 * monitor keeps a status from another thread out of the middle of a message.
 */
final class CallReply {
    private final Exchange exchange;
    private @Nullable OutputStream out;
    private boolean ended;
    private volatile boolean flushed;

    CallReply(Exchange exchange) {
        this.exchange = exchange;
    }

    synchronized void start(Headers head, boolean flush) throws IOException {
        if (!ended) {
            out = exchange.start(dev.treadle.http.Status.OK, head);
            write(new byte[0], flush);
        }
    }

    synchronized void write(byte[] framed, boolean flush) throws IOException {
        stream().write(framed);
        if (flush) {
            flushed = true;
            stream().flush();
        }
    }

    /** See {@link MessageWriter#lengthIfLarge}. */
    synchronized void writeLarge(InputStream message, int length) throws IOException {
        flushed = true;
        MessageWriter.drain(message, length, stream());
    }

    private OutputStream stream() throws IOException {
        if (out == null || ended) {
            throw new IOException("the call has ended");
        }
        return out;
    }

    synchronized void end(Status status, Headers metadata) throws IOException {
        ended = true;
        if (out == null) {
            exchange.send(Statuses.reply(status, metadata));
        } else {
            exchange.end(Statuses.trailers(status, metadata));
        }
    }

    /** A reply that has begun is reset with CANCEL, as gRPC has it. For any other, the server can still send a status. */
    void abortIfSent() {
        if (flushed) {
            exchange.abort();
        }
    }
}
