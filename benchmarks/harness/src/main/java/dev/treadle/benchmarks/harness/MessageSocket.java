package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** One open WebSocket or event stream, which checks every message. */
final class MessageSocket {
    private static final String UPGRADE = """
        Connection: Upgrade\r
        Upgrade: websocket\r
        Sec-WebSocket-Version: 13\r
        Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
        """;

    private final SocketChannel channel;
    private final SelectionKey key;
    private final Decoder decoder;
    private final ByteBuffer frame;
    private int expected;

    /** Does the handshake. The caller owns the channel, and the frame's content is shared. */
    MessageSocket(SocketChannel channel, int port, Traffic traffic, ByteBuffer frame, Selector selector)
            throws IOException {
        this.channel = channel;
        this.frame = frame.duplicate();
        decoder = handshake(channel.socket(), port, traffic);
        key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
    }

    /** Exactly one message must come next, of this length. */
    void expect(int length) {
        expected = length;
    }

    void send() throws IOException {
        frame.rewind();
        flush();
    }

    /** Does what the socket is ready for, and returns whether the expected message has come. */
    boolean advance(ByteBuffer in) throws IOException {
        if (key.isWritable()) {
            flush();
        }
        if (channel.read(in.clear()) < 0) {
            throw new EOFException("the server closed a stream");
        }
        boolean arrived = false;
        for (in.flip(); in.hasRemaining(); ) {
            int length = decoder.next(in);
            if (length != Decoder.INCOMPLETE) {
                if (length != expected) {
                    throw new IOException("a message had " + length + " bytes where " + expected + " were due");
                }
                expected = 0;
                arrived = true;
            }
        }
        return arrived;
    }

    private void flush() throws IOException {
        channel.write(frame);
        key.interestOps(SelectionKey.OP_READ | (frame.hasRemaining() ? SelectionKey.OP_WRITE : 0));
    }

    private static Decoder handshake(Socket socket, int port, Traffic traffic) throws IOException {
        socket.connect(new InetSocketAddress(Connection.ADDRESS, port), Connection.TIMEOUT_MILLIS);
        socket.setSoTimeout(Connection.TIMEOUT_MILLIS);
        socket.setTcpNoDelay(true);
        // Closing resets, or a few runs would leave every local port in TIME_WAIT.
        socket.setSoLinger(true, 0);
        boolean events = traffic == Traffic.SSE;
        String request = "GET " + traffic.path + " HTTP/1.1\r\nHost: " + Connection.HOST + ":" + port + "\r\n"
                + (events ? "Accept: text/event-stream\r\n" : UPGRADE) + "\r\n";
        socket.getOutputStream().write(request.getBytes(ISO_8859_1));
        // No message is due yet, so the buffer holds nothing beyond the head.
        InputStream in = new BufferedInputStream(socket.getInputStream(), 512);
        String status = Connection.line(in);
        if (!status.startsWith(events ? "HTTP/1.1 200" : "HTTP/1.1 101")) {
            throw new IOException(traffic.path + " was answered with the status line " + status);
        }
        boolean chunked = Connection.headers(in).containsKey("transfer-encoding");
        return events ? new EventLines(chunked) : new WebSocketFrames();
    }
}
