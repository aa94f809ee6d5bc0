package dev.treadle.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A raw connection that sends anything, and accepts only replies that keep to RFC 9112. Text is Latin-1. */
final class Wire implements Closeable {
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.1 ([1-5]\\d\\d) [ -~]*");
    private static final Pattern FIELD = Pattern.compile("([-!#$%&'*+.^_`|~\\w]+): ?([\\t -~\\x80-\\xff]*)");

    private final SocketChannel channel;
    private InputStream in;
    private OutputStream out;

    record Reply(int status, Map<String, List<String>> headers, String body, Map<String, List<String>> trailers) {
        /** The one value of a header, or null. */
        String header(String name) {
            List<String> values = headers.get(name);
            if (values == null) {
                return null;
            }
            assertThat(values).as(name).hasSize(1);
            return values.getFirst();
        }
    }

    Wire(SocketAddress address) throws IOException {
        boolean tcp = address instanceof InetSocketAddress;
        channel = tcp ? SocketChannel.open() : SocketChannel.open(StandardProtocolFamily.UNIX);
        // Fixed buffers, so that a peer that does not read holds the other back after a known amount.
        channel.setOption(StandardSocketOptions.SO_RCVBUF, 128 * 1024);
        channel.setOption(StandardSocketOptions.SO_SNDBUF, 128 * 1024);
        channel.connect(address);
        if (tcp) {
            channel.socket().setTcpNoDelay(true);
            channel.socket().setSoTimeout((int) Waits.PATIENCE.toMillis());
        }
        in = new BufferedInputStream(tcp ? channel.socket().getInputStream() : Channels.newInputStream(channel));
        out = Channels.newOutputStream(channel);
    }

    InputStream input() {
        return in;
    }

    OutputStream output() {
        return out;
    }

    /** Goes on through a layer, such as TLS, that was built on {@link #input} and {@link #output}. */
    void through(InputStream layerIn, OutputStream layerOut) {
        in = layerIn;
        out = layerOut;
    }

    /** Text in which a misplaced byte shows. */
    static String letters(int size, long seed) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        for (int i = 0; i < size; i++) {
            bytes[i] = (byte) ('a' + (bytes[i] & 15));
        }
        return new String(bytes, ISO_8859_1);
    }

    /** Sends text in one write, with {@code |} for CRLF. */
    Wire send(String text) throws IOException {
        out.write(text.replace("|", "\r\n").getBytes(ISO_8859_1));
        return this;
    }

    Wire send(byte[] bytes) throws IOException {
        out.write(bytes);
        return this;
    }

    /** The text of an HTTP/1.1 head, from a method and a target such as {@code GET /}. */
    static String head(String methodAndTarget, String... fields) {
        StringBuilder head = new StringBuilder(methodAndTarget).append(" HTTP/1.1|Host: test|");
        for (String field : fields) {
            head.append(field).append('|');
        }
        return head.append('|').toString();
    }

    Wire request(String methodAndTarget, String... fields) throws IOException {
        return send(head(methodAndTarget, fields));
    }

    Reply get(String target, String... fields) throws IOException {
        return request("GET " + target, fields).read();
    }

    /** Reads the next reply, which can be an interim one. */
    Reply read() throws IOException {
        return readBody(readHead());
    }

    /** Reads no further than the head, which is all of a reply to HEAD. */
    Reply readHead() throws IOException {
        int status = Integer.parseInt(match(STATUS_LINE, line()).group(1));
        Reply head = new Reply(status, fields(), "", Map.of());
        boolean sized = head.header("Content-Length") != null;
        boolean coded = head.header("Transfer-Encoding") != null;
        if ((sized && coded) || ((sized || coded) && (status < 200 || status == 204))) {
            throw new AssertionError("forbidden framing in " + head);
        }
        return head;
    }

    Reply readBody(Reply head) throws IOException {
        if (head.status < 200 || head.status == 204 || head.status == 304) {
            return head;
        }
        if (head.header("Transfer-Encoding") != null) {
            assertThat(head.header("Transfer-Encoding")).isEqualTo("chunked");
            StringBuilder body = new StringBuilder();
            for (String chunk = readChunk(); !chunk.isEmpty(); chunk = readChunk()) {
                body.append(chunk);
            }
            return new Reply(head.status, head.headers, body.toString(), fields());
        }
        String length = head.header("Content-Length");
        return new Reply(
                head.status,
                head.headers,
                length == null ? readToEnd() : take(Integer.parseUnsignedInt(length)),
                Map.of());
    }

    /** Returns an empty string for the last chunk, and leaves its trailers unread. */
    String readChunk() throws IOException {
        String chunk = take(Integer.parseUnsignedInt(line(), 16));
        if (!chunk.isEmpty() && !take(2).equals("\r\n")) {
            throw new AssertionError("a chunk is longer than its size");
        }
        return chunk;
    }

    String take(int count) throws IOException {
        byte[] bytes = in.readNBytes(count);
        if (bytes.length < count) {
            throw new EOFException("closed after " + bytes.length + " of " + count + " bytes");
        }
        return new String(bytes, ISO_8859_1);
    }

    /** Reads up to an orderly close. A reset is a {@link SocketException}. */
    String readToEnd() throws IOException {
        return new String(in.readAllBytes(), ISO_8859_1);
    }

    boolean isSilent() throws IOException {
        return in.available() == 0;
    }

    void assertClosed() throws IOException {
        assertThat(readToEnd()).as("bytes before the close").isEmpty();
    }

    /** Reads a reply that must announce a close, and be followed by one. */
    Reply readLast() throws IOException {
        Reply reply = read();
        assertThat(reply.header("Connection"))
                .as("Connection in the %d", reply.status)
                .isEqualTo("close");
        assertClosed();
        return reply;
    }

    /** Asks for the route that {@link Servers#routes} provides. */
    void assertReusable() throws IOException {
        assertThat(get("/hello").body()).isEqualTo("hello");
    }

    SocketAddress localAddress() throws IOException {
        return channel.getLocalAddress();
    }

    Wire halfClose() throws IOException {
        channel.shutdownOutput();
        return this;
    }

    void reset() throws IOException {
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        close();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private Map<String, List<String>> fields() throws IOException {
        Map<String, List<String>> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String line = line(); !line.isEmpty(); line = line()) {
            Matcher field = match(FIELD, line);
            fields.computeIfAbsent(field.group(1), _ -> new ArrayList<>()).add(field.group(2));
        }
        return fields;
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c; (c = in.read()) != '\r'; line.append((char) c)) {
            if (c < 0) {
                throw new EOFException("closed in the line '" + line + "'");
            }
        }
        if (!take(1).equals("\n")) {
            throw new AssertionError("a bare CR after '" + line + "'");
        }
        return line.toString();
    }

    private static Matcher match(Pattern pattern, String line) {
        Matcher matcher = pattern.matcher(line);
        if (!matcher.matches()) {
            throw new AssertionError("'" + line + "' does not match " + pattern);
        }
        return matcher;
    }
}
