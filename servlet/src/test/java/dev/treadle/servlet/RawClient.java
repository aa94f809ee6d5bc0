package dev.treadle.servlet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.http.Headers;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An HTTP/1.1 client that sends exactly what it is given, and shares no code with the server. */
final class RawClient implements AutoCloseable {
    final Socket socket = new Socket();
    final InputStream in;

    /** {@code content} has a character for each byte. */
    record Answer(int status, Headers headers, String content, Headers trailers) {
        @Nullable
        String header(String name) {
            return headers.first(name).orElse(null);
        }

        String text() {
            return new String(content.getBytes(ISO_8859_1), UTF_8);
        }

        /** The status and the text. */
        String summary() {
            return status + " " + text();
        }
    }

    RawClient(int port) throws IOException {
        socket.setReceiveBufferSize(64 * 1024);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(30_000);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        in = new BufferedInputStream(socket.getInputStream());
    }

    /** Sends a byte for each character, and CRLF for a bar. */
    RawClient send(String text) throws IOException {
        socket.getOutputStream().write(text.replace("|", "\r\n").getBytes(ISO_8859_1));
        return this;
    }

    RawClient request(String methodAndTarget, String... headers) throws IOException {
        return send(methodAndTarget + " HTTP/1.1|Host: example.test|"
                + Arrays.stream(headers).map(header -> header + "|").collect(Collectors.joining()) + "|");
    }

    /** Reads a reply that has no content, or none yet. */
    Answer head() throws IOException {
        return new Answer(Integer.parseInt(line().split(" ", -1)[1]), fields(), "", Headers.EMPTY);
    }

    Answer answer() throws IOException {
        Answer head = head();
        return head.status < 200 || head.status == 204 || head.status == 304 ? head : rest(head);
    }

    Answer rest(Answer head) throws IOException {
        if (head.headers.contains("Transfer-Encoding")) {
            StringBuilder content = new StringBuilder();
            for (String chunk = chunk(); !chunk.isEmpty(); chunk = chunk()) {
                content.append(chunk);
            }
            return new Answer(head.status, head.headers, content.toString(), fields());
        }
        String length = head.header("Content-Length");
        String content = length == null ? new String(in.readAllBytes(), ISO_8859_1) : read(Integer.parseInt(length));
        return new Answer(head.status, head.headers, content, Headers.EMPTY);
    }

    String chunk() throws IOException {
        int size = Integer.parseInt(line(), 16);
        return size == 0 ? "" : read(size + 2).substring(0, size);
    }

    String read(int count) throws IOException {
        byte[] bytes = in.readNBytes(count);
        if (bytes.length < count) {
            throw new EOFException("the reply is cut short");
        }
        return new String(bytes, ISO_8859_1);
    }

    private Headers fields() throws IOException {
        Headers.Builder fields = Headers.builder();
        for (String line = line(); !line.isEmpty(); line = line()) {
            fields.add(line.substring(0, line.indexOf(':')), line.substring(line.indexOf(':') + 1));
        }
        return fields.build();
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (String next = read(1); !next.equals("\n"); next = read(1)) {
            line.append(next);
        }
        return line.substring(0, line.length() - 1);
    }

    void reset() throws IOException {
        socket.setSoLinger(true, 0);
        close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
