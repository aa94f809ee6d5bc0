package dev.treadle.servlet.websocket;

import dev.treadle.websocket.Message;
import jakarta.websocket.EncodeException;
import jakarta.websocket.RemoteEndpoint;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.ByteBuffer;

/** Sends that wait. Whole messages are safe from any thread; a message in parts belongs to one thread at a time. */
final class BasicRemote extends Remote implements RemoteEndpoint.Basic {
    /** How much a stream or writer gathers before it sends a part. */
    private static final int PART_SIZE = 16 * 1024;

    /** The first half of a surrogate pair at the end of the last part, which cannot be encoded by itself. */
    private volatile String carried = "";

    BasicRemote(Outbound outbound, Codecs codecs) {
        super(outbound, codecs);
    }

    @Override
    public void sendText(String text) throws IOException {
        outbound.now(socket -> socket.send(given(text)));
    }

    @Override
    public void sendBinary(ByteBuffer bytes) throws IOException {
        outbound.now(socket -> socket.send(Codecs.drain(given(bytes))));
    }

    @Override
    public void sendObject(Object value) throws IOException, EncodeException {
        Message message = codecs.encode(given(value));
        outbound.now(socket -> socket.send(message));
    }

    @Override
    public void sendText(String part, boolean last) throws IOException {
        String text = carried + given(part);
        boolean split = !last && !text.isEmpty() && Character.isHighSurrogate(text.charAt(text.length() - 1));
        int end = split ? text.length() - 1 : text.length();
        outbound.now(socket -> socket.sendPart(Message.of(text.substring(0, end)), last));
        carried = text.substring(end);
    }

    @Override
    public void sendBinary(ByteBuffer part, boolean last) throws IOException {
        outbound.now(socket -> socket.sendPart(Message.of(Codecs.drain(given(part))), last));
    }

    @Override
    public OutputStream getSendStream() {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        Parts parts = new Parts(last -> {
            sendBinary(ByteBuffer.wrap(buffer.toByteArray()), last);
            buffer.reset();
        });
        return new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                parts.write(length, () -> buffer.write(bytes, offset, length));
            }

            @Override
            public void flush() throws IOException {
                parts.flush();
            }

            @Override
            public void close() throws IOException {
                parts.close();
            }
        };
    }

    @Override
    public Writer getSendWriter() {
        StringBuilder buffer = new StringBuilder();
        Parts parts = new Parts(last -> {
            sendText(buffer.toString(), last);
            buffer.setLength(0);
        });
        return new Writer() {
            @Override
            public void write(char[] chars, int offset, int length) throws IOException {
                parts.write(length, () -> buffer.append(chars, offset, length));
            }

            @Override
            public void flush() throws IOException {
                parts.flush();
            }

            @Override
            public void close() throws IOException {
                parts.close();
            }
        };
    }

    /** Says when a stream's or writer's buffer leaves. One that is never written to sends nothing, as in Tomcat. */
    private static final class Parts {
        private final Sink sink;
        private long buffered;
        private boolean used;
        private boolean closed;

        interface Sink {
            void sendBuffer(boolean last) throws IOException;
        }

        Parts(Sink sink) {
            this.sink = sink;
        }

        void write(int length, Runnable append) throws IOException {
            if (closed) {
                throw new IOException("the message has ended");
            }
            append.run();
            used = true;
            buffered += length;
            if (buffered >= PART_SIZE) {
                flush();
            }
        }

        void flush() throws IOException {
            if (buffered > 0 && !closed) {
                buffered = 0;
                sink.sendBuffer(false);
            }
        }

        void close() throws IOException {
            boolean due = used && !closed;
            closed = true;
            if (due) {
                sink.sendBuffer(true);
            }
        }
    }
}
