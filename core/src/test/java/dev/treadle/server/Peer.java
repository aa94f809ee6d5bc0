package dev.treadle.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.codec.http2.BlockDecoder;
import dev.treadle.internal.codec.http2.ErrorCode;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/2 client that a test scripts frame by frame, on one thread. What is written leaves together, at the next flush
 * or read. It fails the test if the server exceeds a window or a frame's size, or breaks into a field block.
 */
final class Peer implements AutoCloseable {
    static final int DATA = 0;
    static final int HEADERS = 1;
    static final int RST_STREAM = 3;
    static final int SETTINGS = 4;
    static final int PING = 6;
    static final int GOAWAY = 7;
    static final int WINDOW_UPDATE = 8;
    static final int CONTINUATION = 9;
    static final int END_STREAM = 1;
    static final int ACK = 1;
    static final int END_HEADERS = 4;
    static final int PADDED = 8;
    static final int MAX_FRAME = 16_384;
    static final int WINDOW = 65_535;

    record GoAway(int lastStream, ErrorCode code, String detail) {}

    /** One stream, and what has come on it. */
    final class Call {
        final int id;
        final List<List<String>> blocks = new ArrayList<>();
        final ByteArrayOutputStream content = new ByteArrayOutputStream();
        long sendWindow = WINDOW;
        long receiveWindow = initialWindow;
        boolean ended;

        @Nullable
        ErrorCode reset;

        Call(int id) {
            this.id = id;
            calls.put(id, this);
        }

        Call await() throws IOException {
            until(() -> ended || reset != null);
            return this;
        }

        Call awaitContent(int size) throws IOException {
            until(() -> content.size() >= size);
            return this;
        }

        @Nullable
        ErrorCode awaitReset() throws IOException {
            until(() -> reset != null);
            return reset;
        }

        /** Waits for a whole reply. */
        int status() throws IOException {
            assertThat(await().ended).as("ended, and not reset with " + reset).isTrue();
            return blocks.stream()
                    .mapToInt(block -> Integer.parseInt(block.getFirst().substring(":status: ".length())))
                    .filter(status -> status >= 200)
                    .findFirst()
                    .orElseThrow();
        }

        /** Waits for a whole 200. */
        String text() throws IOException {
            assertThat(status()).isEqualTo(200);
            return content.toString(ISO_8859_1);
        }

        /** Sends content as the windows allow, until it is all sent or the stream is reset. */
        Call send(byte[] bytes, boolean end) throws IOException {
            int at = 0;
            do {
                until(() -> room() > 0 || bytes.length == 0 || reset != null);
                int count = Math.min(bytes.length - at, room());
                data(end && at + count == bytes.length ? END_STREAM : 0, Arrays.copyOfRange(bytes, at, at + count));
                at += count;
            } while (at < bytes.length && reset == null);
            flush();
            return this;
        }

        Call send(String text, boolean end) throws IOException {
            return send(text.getBytes(ISO_8859_1), end);
        }

        int room() {
            return (int) Math.min(MAX_FRAME, Math.min(sendWindow, connectionSendWindow));
        }

        void data(int flags, byte[] payload) {
            sendWindow -= payload.length;
            connectionSendWindow -= payload.length;
            frame(DATA, flags, id, payload);
        }

        void grant(int increment) {
            receiveWindow += increment;
            frame(WINDOW_UPDATE, 0, id, number(increment));
        }

        void cancel() {
            frame(RST_STREAM, 0, id, number(8));
        }
    }

    final Map<Integer, Long> settings = new HashMap<>();
    final List<GoAway> goAways = new ArrayList<>();

    /** The payloads of the server's pings, which the test has to answer. */
    final List<byte[]> pings = new ArrayList<>();

    long connectionReceiveWindow = WINDOW;

    private final Socket socket = new Socket();
    private final DataInputStream in;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final BlockDecoder decoder = new BlockDecoder();
    private final Map<Integer, Call> calls = new HashMap<>();
    private long connectionSendWindow = WINDOW;
    private int initialWindow = WINDOW;
    private int nextId = 1;
    private int pongs;
    private int unacknowledged;
    private boolean closed;

    Peer(SocketAddress address) throws IOException {
        socket.setReceiveBufferSize(128 * 1024);
        socket.connect(address);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) Waits.PATIENCE.toMillis());
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 32 * 1024));
    }

    Peer greet() throws IOException {
        raw("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
        unacknowledged++;
        frame(SETTINGS, 0, 0, new byte[0]);
        until(() -> unacknowledged == 0);
        return this;
    }

    void raw(String text) {
        out.writeBytes(text.getBytes(ISO_8859_1));
    }

    /** Reads the head of an HTTP/1.1 reply. */
    String readHttp1Head() throws IOException {
        flush();
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        return head.toString();
    }

    void frame(int type, int flags, int stream, byte[] payload) {
        out.writeBytes(number(payload.length << 8 | type));
        out.write(flags);
        out.writeBytes(number(stream));
        out.writeBytes(payload);
    }

    static byte[] number(int value) {
        return ByteBuffer.allocate(4).putInt(value).array();
    }

    /** Encodes {@code name: value} lines as plain literals. */
    static byte[] literals(String... fields) {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        for (String field : fields) {
            block.write(0);
            for (String part : field.split(": ", 2)) {
                block.write(Math.min(part.length(), 127));
                for (int rest = part.length() - 127; rest >= 0; rest = rest < 128 ? -1 : rest / 128) {
                    block.write(rest % 128 + (rest < 128 ? 0 : 128));
                }
                block.writeBytes(part.getBytes(ISO_8859_1));
            }
        }
        return block.toByteArray();
    }

    void headers(int stream, boolean end, String... fields) {
        byte[] block = literals(fields);
        for (int at = 0; at < block.length; at += MAX_FRAME) {
            int to = Math.min(block.length, at + MAX_FRAME);
            int flags = (at == 0 && end ? END_STREAM : 0) | (to == block.length ? END_HEADERS : 0);
            frame(at == 0 ? HEADERS : CONTINUATION, flags, stream, Arrays.copyOfRange(block, at, to));
        }
    }

    /** Takes the next stream, and sends nothing. */
    Call next() {
        nextId += 2;
        return new Call(nextId - 2);
    }

    Call open(boolean end, String... fields) {
        Call call = next();
        headers(call.id, end, fields);
        return call;
    }

    Call request(String method, String path, boolean end, String... more) {
        Stream<String> pseudo = Stream.of(":method: " + method, ":scheme: http", ":authority: a", ":path: " + path);
        return open(end, Stream.concat(pseudo, Stream.of(more)).toArray(String[]::new));
    }

    Call get(String path, String... more) {
        return request("GET", path, true, more);
    }

    /** Leaves the stream open for content. */
    Call post(String path, String... more) {
        return request("POST", path, false, more);
    }

    /** Changes a setting, and waits for the acknowledgement. */
    void set(int id, int value) throws IOException {
        frame(
                SETTINGS,
                0,
                0,
                ByteBuffer.allocate(6).putShort((short) id).putInt(value).array());
        unacknowledged++;
        until(() -> unacknowledged == 0);
    }

    /** What comes before the acknowledgement may use the larger of the old and the new window. */
    void setInitialWindow(int size) throws IOException {
        int change = size - initialWindow;
        calls.values().forEach(call -> call.receiveWindow += Math.max(0, change));
        set(4, size);
        calls.values().forEach(call -> call.receiveWindow += Math.min(0, change));
        initialWindow = size;
    }

    void grant(int increment) {
        connectionReceiveWindow += increment;
        frame(WINDOW_UPDATE, 0, 0, number(increment));
    }

    /** Takes flow control out of the server's way. */
    Peer openWindows() throws IOException {
        grant(1 << 30);
        setInitialWindow(1 << 30);
        return this;
    }

    /** Waits until the server has handled every frame so far. */
    void sync() throws IOException {
        int before = pongs;
        frame(PING, 0, 0, new byte[8]);
        until(() -> pongs > before);
    }

    /** Shows that the connection still serves. */
    void assertAlive() throws IOException {
        assertThat(get("/hello").text()).isEqualTo("hello");
        assertThat(goAways).isEmpty();
    }

    /** Reads to the end of the connection, and returns its last GOAWAY. */
    GoAway awaitClose() throws IOException {
        until(() -> closed);
        return goAways.getLast();
    }

    void flush() throws IOException {
        out.writeTo(socket.getOutputStream());
        out.reset();
    }

    void until(BooleanSupplier condition) throws IOException {
        while (!condition.getAsBoolean()) {
            read();
        }
    }

    /** Reads one frame, or one field block. */
    void read() throws IOException {
        assertThat(closed).as("closed, after " + goAways).isFalse();
        flush();
        byte[] header = in.readNBytes(9);
        if (header.length == 0) {
            closed = true;
            return;
        }
        int flags = header[4];
        int stream = ByteBuffer.wrap(header).getInt(5);
        byte[] payload = payload(header);
        ByteBuffer fields = ByteBuffer.wrap(payload);
        switch (header[3]) {
            case DATA -> receive(call(stream), payload, flags);
            case HEADERS -> {
                call(stream).blocks.add(decoder.decode(wholeBlock(stream, flags, payload)));
                receive(call(stream), new byte[0], flags);
            }
            case RST_STREAM -> call(stream).reset = call(stream).reset == null ? code(fields) : call(stream).reset;
            case SETTINGS -> {
                unacknowledged -= flags & ACK;
                while (fields.hasRemaining()) {
                    settings.put((int) fields.getShort(), (long) fields.getInt());
                }
            }
            case PING -> {
                if (flags == ACK) {
                    pongs++;
                } else {
                    pings.add(payload);
                }
            }
            case GOAWAY ->
                goAways.add(new GoAway(
                        fields.getInt(), code(fields), new String(payload, 8, payload.length - 8, ISO_8859_1)));
            case WINDOW_UPDATE -> {
                if (stream == 0) {
                    connectionSendWindow += fields.getInt();
                } else {
                    call(stream).sendWindow += fields.getInt();
                }
            }
            default -> throw new AssertionError("a frame of type " + header[3]);
        }
    }

    private static ErrorCode code(ByteBuffer fields) {
        return ErrorCode.of(fields.getInt());
    }

    private Call call(int stream) {
        Call call = calls.get(stream);
        if (call == null) {
            throw new AssertionError("a frame on stream " + stream);
        }
        return call;
    }

    private byte[] payload(byte[] header) throws IOException {
        byte[] payload = new byte[ByteBuffer.wrap(header).getInt() >>> 8];
        assertThat(payload.length).isLessThanOrEqualTo(MAX_FRAME);
        in.readFully(payload);
        return payload;
    }

    private byte[] wholeBlock(int stream, int firstFlags, byte[] first) throws IOException {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        block.writeBytes(first);
        for (int flags = firstFlags; (flags & END_HEADERS) == 0; ) {
            byte[] header = in.readNBytes(9);
            assertThat((int) header[3]).isEqualTo(CONTINUATION);
            assertThat(ByteBuffer.wrap(header).getInt(5)).isEqualTo(stream);
            block.writeBytes(payload(header));
            flags = header[4];
        }
        return block.toByteArray();
    }

    private void receive(Call call, byte[] content, int flags) {
        call.receiveWindow -= content.length;
        connectionReceiveWindow -= content.length;
        if (call.ended || call.reset != null) {
            throw new AssertionError("a frame follows the end of stream " + call.id);
        }
        if (content.length > 0 && Math.min(call.receiveWindow, connectionReceiveWindow) < 0) {
            throw new AssertionError("DATA exceeds a window on stream " + call.id);
        }
        call.content.writeBytes(content);
        call.ended = (flags & END_STREAM) != 0;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
