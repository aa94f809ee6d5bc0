package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.treadle.benchmarks.common.Setup;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLSocket;

/** One HTTP/1.1 connection to a server on loopback, which checks every reply. */
final class Connection implements Closeable {
    static final String HOST = "127.0.0.1";
    static final InetAddress ADDRESS = InetAddress.ofLiteral(HOST);

    static final int TIMEOUT_MILLIS = 20_000;
    private static final int MAX_LINE = 8192;
    private static final String CONTENT_TYPE = "text/plain; charset=utf-8";

    private final Socket socket;
    private final int port;

    /** Connects with the first call, so that another thread can close a connection that hangs in connecting. */
    Connection(int port) {
        this(new Socket(), port);
    }

    /** Takes over a socket that is not connected yet. */
    Connection(Socket socket, int port) {
        this.socket = socket;
        this.port = port;
    }

    void connect() throws IOException {
        if (!socket.isConnected()) {
            socket.connect(new InetSocketAddress(ADDRESS, port), TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.setTcpNoDelay(true);
        }
    }

    /** Throws unless the reply is a 200 with the common headers and the expected body. */
    void call(Call call) throws IOException {
        connect();
        socket.getOutputStream().write(request(call).getBytes(ISO_8859_1));
        // Nothing follows the reply, so the buffer need not outlive the call.
        InputStream in = new BufferedInputStream(socket.getInputStream());
        String status = line(in);
        call.expect(status.startsWith("HTTP/1.1 200"), "the status line " + status);
        if (socket instanceof SSLSocket tls) {
            // Like wrk, this client would rather have AES-256, so the choice is shown to be the server's.
            String cipher = tls.getSession().getCipherSuite();
            call.expect(cipher.equals(Setup.CIPHER), "the cipher " + cipher);
        }
        Map<String, String> headers = headers(in);
        String expected = call.reply().get();
        boolean chunked = "chunked".equals(headers.get("transfer-encoding"));
        boolean json = expected.startsWith("{");
        // Frameworks write no space before the charset.
        String type = headers.getOrDefault("content-type", "").replaceFirst("; ?", "; ");
        boolean common = type.equalsIgnoreCase(json ? "application/json" : CONTENT_TYPE)
                && (chunked
                        ? json || call.equals(Call.STREAM)
                        : Integer.toString(expected.length()).equals(headers.get("content-length")))
                && headers.containsKey("date");
        call.expect(common, "the headers " + headers);
        String body = chunked ? chunks(in) : text(in, expected.length());
        call.expect(body.equals(expected), "a wrong body");
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private String request(Call call) {
        String head = call.path() + " HTTP/1.1\r\nHost: " + HOST + ":" + port + "\r\n";
        int length = call.bodyBytes();
        return length == 0
                ? "GET " + head + "\r\n"
                : "POST " + head + "Content-Length: " + length + "\r\n\r\n" + "x".repeat(length);
    }

    static Map<String, String> headers(InputStream in) throws IOException {
        Map<String, String> headers = new HashMap<>();
        for (String line = line(in); !line.isEmpty(); line = line(in)) {
            int colon = line.indexOf(':');
            if (colon > 0) {
                headers.put(
                        line.substring(0, colon).toLowerCase(Locale.ROOT),
                        line.substring(colon + 1).strip());
            }
        }
        return headers;
    }

    private static String chunks(InputStream in) throws IOException {
        StringBuilder body = new StringBuilder();
        int size;
        do {
            size = Integer.parseInt(line(in), 16);
            body.append(text(in, size));
            line(in);
        } while (size > 0);
        return body.toString();
    }

    private static String text(InputStream in, int length) throws IOException {
        return new String(in.readNBytes(length), ISO_8859_1);
    }

    static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n' && line.length() < MAX_LINE; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the server closed the connection before the end of a reply head");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
