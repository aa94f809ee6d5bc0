package dev.treadle.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.codec.http2.BlockDecoder;
import dev.treadle.internal.codec.http2.ErrorCode;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The server's end of one HTTP/2 connection, which a test drives frame by frame. */
final class FrameServer {
    static final int DATA = 0;
    static final int HEADERS = 1;
    static final int RST_STREAM = 3;
    static final int SETTINGS = 4;
    static final int PUSH_PROMISE = 5;
    static final int PING = 6;
    static final int GOAWAY = 7;
    static final int WINDOW_UPDATE = 8;

    static final int END_STREAM = 1;
    static final int ACK = 1;
    static final int END_HEADERS = 4;

    static final int ENABLE_PUSH = 2;
    static final int MAX_CONCURRENT_STREAMS = 3;
    static final int INITIAL_WINDOW_SIZE = 4;

    final Socket socket;
    final Map<Integer, Integer> clientSettings = new HashMap<>();

    private final DataInputStream in;
    private final BlockDecoder decoder = new BlockDecoder();

    record Frame(int type, int flags, int stream, ByteBuffer payload, List<String> fields) {
        boolean ends() {
            return (flags & END_STREAM) != 0;
        }

        byte[] bytes() {
            byte[] bytes = new byte[payload.limit()];
            payload.get(0, bytes);
            return bytes;
        }

        ErrorCode code() {
            return ErrorCode.of(payload.getInt(type == GOAWAY ? 4 : 0));
        }

        String path() {
            return fields.stream()
                    .filter(field -> field.startsWith(":path"))
                    .findFirst()
                    .orElseThrow()
                    .substring(7);
        }
    }

    /** Reads the client's preface, and sends these settings. */
    FrameServer(Socket socket, int... settings) throws IOException {
        this.socket = socket;
        this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        assertThat(new String(in.readNBytes(24), ISO_8859_1)).isEqualTo("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
        Frame first = read();
        assertThat(first.type).isEqualTo(SETTINGS);
        while (first.payload.hasRemaining()) {
            clientSettings.put((int) first.payload.getShort(), first.payload.getInt());
        }
        settings(settings);
        frame(SETTINGS, ACK, 0, new byte[0]);
    }

    Frame read() throws IOException {
        int head = in.readInt();
        int flags = in.readUnsignedByte();
        int stream = in.readInt();
        byte[] payload = new byte[head >>> 8];
        in.readFully(payload);
        int type = head & 0xff;
        return new Frame(
                type, flags, stream, ByteBuffer.wrap(payload), type == HEADERS ? decoder.decode(payload) : List.of());
    }

    /** The next frame must have this type, once settings and window updates are passed over. */
    Frame next(int type) throws IOException {
        Frame frame = read();
        while (frame.type != type && (frame.type == SETTINGS || frame.type == WINDOW_UPDATE)) {
            frame = read();
        }
        assertThat(frame.type).as("the type of %s", frame).isEqualTo(type);
        return frame;
    }

    /** The frames that the client sends ahead of its answer to a ping, but for settings. */
    List<Frame> sync() throws IOException {
        frame(PING, 0, 0, "12345678".getBytes(ISO_8859_1));
        List<Frame> before = new ArrayList<>();
        Frame frame = read();
        for (; frame.type != PING; frame = read()) {
            if (frame.type != SETTINGS && (frame.type != WINDOW_UPDATE || frame.stream != 0)) {
                before.add(frame);
            }
        }
        assertThat(frame.flags).isEqualTo(ACK);
        assertThat(frame.bytes()).asString(ISO_8859_1).isEqualTo("12345678");
        return before;
    }

    /** Reads exactly this much content. */
    byte[] content(int count) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        while (all.size() < count) {
            all.write(next(DATA).bytes());
        }
        assertThat(all.size()).isEqualTo(count);
        return all.toByteArray();
    }

    void expectGoAway(ErrorCode code) throws IOException {
        assertThat(next(GOAWAY).code()).isEqualTo(code);
        assertThat(in.read()).isEqualTo(-1);
    }

    synchronized void frame(int type, int flags, int stream, byte[] payload) throws IOException {
        ByteBuffer frame = ByteBuffer.allocate(9 + payload.length);
        frame.putInt(payload.length << 8 | type)
                .put((byte) flags)
                .putInt(stream)
                .put(payload);
        socket.getOutputStream().write(frame.array());
    }

    void settings(int... pairs) throws IOException {
        ByteBuffer payload = ByteBuffer.allocate(3 * pairs.length);
        for (int i = 0; i < pairs.length; i += 2) {
            payload.putShort((short) pairs[i]).putInt(pairs[i + 1]);
        }
        frame(SETTINGS, 0, 0, payload.array());
    }

    /** Each field is {@code name=value}, and shorter than 127 bytes. */
    void headers(int stream, boolean end, String... fields) throws IOException {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        for (String field : fields) {
            block.write(0);
            for (String part : field.split("=", 2)) {
                block.write(part.length());
                block.write(part.getBytes(ISO_8859_1));
            }
        }
        frame(HEADERS, END_HEADERS | (end ? END_STREAM : 0), stream, block.toByteArray());
    }

    void data(int stream, boolean end, String text) throws IOException {
        frame(DATA, end ? END_STREAM : 0, stream, text.getBytes(ISO_8859_1));
    }

    void reply(int stream, String text) throws IOException {
        headers(stream, false, ":status=200");
        data(stream, true, text);
    }

    void reset(int stream, ErrorCode code) throws IOException {
        frame(
                RST_STREAM,
                0,
                stream,
                ByteBuffer.allocate(4).putInt(code.number()).array());
    }

    void grant(int stream, int increment) throws IOException {
        frame(WINDOW_UPDATE, 0, stream, ByteBuffer.allocate(4).putInt(increment).array());
    }

    void goAway(int lastStream, ErrorCode code) throws IOException {
        frame(
                GOAWAY,
                0,
                0,
                ByteBuffer.allocate(8).putInt(lastStream).putInt(code.number()).array());
    }
}
