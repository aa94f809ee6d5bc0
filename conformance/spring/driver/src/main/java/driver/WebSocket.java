package driver;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;

/** A WebSocket client that reports each message or control frame that it reads. */
final class WebSocket {
    static final int CONTINUATION = 0;
    static final int TEXT = 1;
    static final int BINARY = 2;
    static final int CLOSE = 8;
    static final int PING = 9;
    static final int PONG = 10;

    interface Talk {
        void run(WebSocket socket) throws IOException;
    }

    private final Wire wire;
    private final Consumer<String> record;

    WebSocket(Wire wire, Consumer<String> record) {
        this.wire = wire;
        this.record = record;
    }

    static Request handshake(Request request) {
        return request.quietly("Upgrade", "websocket")
                .quietly("Connection", "Upgrade")
                .quietly("Sec-WebSocket-Version", 13)
                .quietly("Sec-WebSocket-Key", "c2l4dGVlbiBieXRlIGtleQ==");
    }

    WebSocket send(String text) throws IOException {
        return send(TEXT, true, text.getBytes(StandardCharsets.UTF_8));
    }

    WebSocket send(int opcode, boolean last, byte... payload) throws IOException {
        var frame = ByteBuffer.allocate(payload.length + 8).put((byte) (last ? 0x80 | opcode : opcode));
        if (payload.length < 126) frame.put((byte) (0x80 | payload.length));
        else frame.put((byte) (0x80 | 126)).putShort((short) payload.length);
        // A mask of zero leaves the payload as it is.
        frame.putInt(0).put(payload);
        wire.write(Arrays.copyOf(frame.array(), frame.position()));
        return this;
    }

    WebSocket close(int code) throws IOException {
        return send(CLOSE, true, (byte) (code >> 8), (byte) code);
    }

    WebSocket receive() throws IOException {
        DataInputStream in = wire.input();
        var message = new ByteArrayOutputStream();
        int first = in.readUnsignedByte();
        for (int head = first; ; head = in.readUnsignedByte()) {
            int length = in.readUnsignedByte();
            message.writeBytes(in.readNBytes(
                    length == 127 ? (int) in.readLong() : length == 126 ? in.readUnsignedShort() : length));
            if (head >= 0x80) break;
        }
        String text = message.toString(StandardCharsets.ISO_8859_1);
        record.accept(
                switch (first & 0x7f) {
                    case TEXT -> "text " + text;
                    case BINARY -> "binary " + text;
                    case PING -> "ping " + text;
                    case PONG -> "pong " + text;
                    case CLOSE ->
                        text.isEmpty()
                                ? "close"
                                : "close " + (text.charAt(0) << 8 | text.charAt(1)) + " " + text.substring(2);
                    default -> "frame " + first + " " + text;
                });
        return this;
    }
}
