package driver;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Locale;
import java.util.Set;

/** An HTTP/1.1 connection on loopback that corrects nothing in either direction. */
final class Wire implements Closeable {
    private final Socket socket;
    private final DataInputStream in;

    Wire(int port, Duration patience) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) patience.toMillis());
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    Reply exchange(Request request) throws IOException {
        Reply reply = begin(request);
        if (!request.isHead()) finish(reply);
        return reply;
    }

    /** Sends the request and reads the head of the reply. */
    Reply begin(Request request) throws IOException {
        // A server may answer before it has read a large body.
        Thread.startVirtualThread(() -> {
            try {
                write(request.bytes());
            } catch (IOException _) {
                // The reply, or the lack of one, says what happened.
            }
        });
        var reply = new Reply();
        while (true) {
            String line = line();
            if (!line.matches("HTTP/1\\.[01] \\d{3} .*")) throw new ProtocolException("not a status line: " + line);
            reply.status = Integer.parseInt(line.substring(9, 12));
            for (String header; !(header = line()).isEmpty(); ) {
                String[] parts = header.split(":", 2);
                reply.headers
                        .computeIfAbsent(parts[0].toLowerCase(Locale.ROOT), _ -> new ArrayList<>())
                        .add(parts[1].trim());
            }
            if (reply.status >= 200 || reply.status == 101) return reply;
            reply.interim.add(reply.status);
        }
    }

    /** Reads the rest of the body. */
    void finish(Reply reply) throws IOException {
        if (Set.of(101, 204, 304).contains(reply.status)) return;
        try {
            if (reply.header("transfer-encoding").equals("chunked")) {
                while (chunk(reply)) {}
            } else if (reply.headers.containsKey("content-length")) {
                read(reply.body, Integer.parseInt(reply.header("content-length")));
            } else {
                reply.body.append(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1));
            }
        } catch (EOFException | SocketException _) {
            reply.cutOff = true;
        }
    }

    /** Reads chunks until the body holds this text. */
    void await(Reply reply, String text) throws IOException {
        while (reply.body.indexOf(text) < 0) {
            if (!chunk(reply)) throw new EOFException("the body ended without " + text);
        }
    }

    DataInputStream input() {
        return in;
    }

    synchronized void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private boolean chunk(Reply reply) throws IOException {
        int size = Integer.parseInt(line(), 16);
        read(reply.body, size);
        for (String trailer; !(trailer = line()).isEmpty(); ) reply.trailers.add(trailer);
        return size > 0;
    }

    private void read(StringBuilder into, int count) throws IOException {
        byte[] bytes = in.readNBytes(count);
        into.append(new String(bytes, StandardCharsets.ISO_8859_1));
        if (bytes.length < count) throw new EOFException();
    }

    private String line() throws IOException {
        var line = new StringBuilder();
        for (int next; (next = in.readUnsignedByte()) != '\n'; ) line.append((char) next);
        if (line.isEmpty() || line.charAt(line.length() - 1) != '\r')
            throw new ProtocolException("a bare LF after " + line);
        return line.substring(0, line.length() - 1);
    }
}
