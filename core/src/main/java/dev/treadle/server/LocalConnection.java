package dev.treadle.server;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.internal.http1.StreamCall;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * The client's end of a connection in memory, from {@link Server#connect}. The server treats it as it does a socket, with
 * the same parser, limits, timeouts and back-pressure.
 */
public final class LocalConnection implements Closeable {
    private final InputStream input;
    private final OutputStream output;

    LocalConnection(InputStream input, OutputStream output) {
        this.input = input;
        this.output = output;
    }

    /** What the server sends. A read throws if the server has reset the connection. */
    public InputStream input() {
        return input;
    }

    /** What the server receives. Closing it ends the input but leaves the reply readable. */
    public OutputStream output() {
        return output;
    }

    /**
     * Sends a request as HTTP/1.1, reads its reply into memory, and closes the connection.
     *
     * @throws IOException if the reply is cut short, or there is none
     */
    public Response send(Request request) throws IOException {
        return StreamCall.send(request, input, output);
    }

    /** Disconnects. */
    @Override
    public void close() throws IOException {
        input.close();
    }
}
