package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLSession;

/**
 * Plain blocking streams to a client, for a protocol that is not HTTP: a whole connection, or one stream of an HTTP/2
 * connection. One thread may read while another writes. It ends when the code that was given it returns; what was
 * written is flushed then, and an exception aborts it.
 */
public interface Tunnel {
    /** Speaks a protocol, on a virtual thread of its own. */
    @FunctionalInterface
    interface Handler {
        void run(Tunnel tunnel) throws Exception;
    }

    /**
     * What the client sends. A read that waits ends with a {@link java.net.SocketTimeoutException} at the read timeout,
     * after which the tunnel is still usable, and with a {@link dev.treadle.concurrent.CancelledException} when the
     * server stops or a route's deadline passes. A reset, or an end in the middle of a TLS record, is an
     * {@link java.io.IOException} and never the end of the stream.
     */
    InputStream input();

    /**
     * What the client receives. Small writes are gathered until a flush, and a write waits while the client is not
     * reading, for up to the server's {@code writeTimeout}. Closing it ends the output and leaves the input open.
     */
    OutputStream output();

    /** Sets how long a read waits; zero is for ever. It starts as the server's {@code idleTimeout}. */
    void readTimeout(Duration timeout);

    /**
     * Says how much memory the protocol now holds for this tunnel, such as a message in assembly, so that it counts
     * against the server's {@code maxBufferedBytes} until the next call or the tunnel's end. It does not wait.
     *
     * @return false, with the count unchanged, if there is no room for an increase
     */
    default boolean hold(long bytes) {
        return true;
    }

    /** Ends the tunnel at once, from any thread, with a reset. Reads and writes that are waiting fail. */
    void abort();

    /**
     * Fires when the client leaves, and as soon as the server begins to stop, which aborts the tunnel a second later.
     * On a whole connection, a client that ends its output cannot be told from one that leaves; writes still work.
     */
    Cancellation cancellation();

    SocketAddress remoteAddress();

    /** Empty in cleartext. */
    Optional<SSLSession> tlsSession();
}
