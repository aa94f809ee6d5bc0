package dev.treadle.client;

import static dev.treadle.client.CallRig.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A server on loopback that runs a script for each connection, and then closes it. In text, {@code |} is CRLF. */
final class CannedServer implements AutoCloseable {
    static final String OK = "HTTP/1.1 200 OK|Content-Length: 2||ok";

    /** The head of each request. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    final AtomicInteger accepted = new AtomicInteger();
    final AtomicInteger finished = new AtomicInteger();
    final String uri;

    private final ServerSocket listener;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    @FunctionalInterface
    interface Script {
        void run(Line line) throws Exception;
    }

    CannedServer(Script script) throws IOException {
        this(new ServerSocket(), "http", script);
    }

    CannedServer(ServerSocket unbound, String scheme, Script script) throws IOException {
        listener = unbound;
        listener.bind(new InetSocketAddress(CallRig.LOOPBACK, 0), 256);
        uri = scheme + "://127.0.0.1:" + listener.getLocalPort();
        Thread.ofPlatform().daemon().start(() -> accept(script));
    }

    private void accept(Script script) {
        try {
            while (true) {
                Socket socket = listener.accept();
                sockets.add(socket);
                int number = accepted.incrementAndGet();
                Thread.ofPlatform().daemon().start(() -> run(script, socket, number));
            }
        } catch (IOException _) {
            // It is closed.
        }
    }

    private void run(Script script, Socket socket, int number) {
        try (socket) {
            socket.setTcpNoDelay(true);
            script.run(new Line(socket, number));
        } catch (Exception _) {
            // The client has left, which the test sees from its own side.
        } finally {
            finished.incrementAndGet();
        }
    }

    int port() {
        return listener.getLocalPort();
    }

    void awaitRequests(int count) {
        eventually().until(() -> requests.size() == count);
    }

    void awaitFinished(int count) {
        eventually().until(() -> finished.get() == count);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** One connection. */
    final class Line {
        /** From 1. */
        final int number;

        final InputStream in;
        private final Socket socket;

        private Line(Socket socket, int number) throws IOException {
            this.socket = socket;
            this.number = number;
            this.in = new BufferedInputStream(socket.getInputStream());
        }

        /** Reads a head, or returns false if the client has closed. */
        boolean nextRequest() throws IOException {
            StringBuilder head = new StringBuilder();
            for (int next; (next = in.read()) >= 0; ) {
                if (head.append((char) next).indexOf("\r\n\r\n", head.length() - 4) >= 0) {
                    return requests.add(head.toString().replace("\r\n", "|"));
                }
            }
            return false;
        }

        void send(String text) throws IOException {
            send(text.replace("|", "\r\n").getBytes(ISO_8859_1));
        }

        void send(byte[] bytes) throws IOException {
            socket.getOutputStream().write(bytes);
        }

        /** Returns how many bytes came before the client's close. */
        long awaitClose() throws IOException {
            return in.transferTo(OutputStream.nullOutputStream());
        }

        void reset() throws IOException {
            socket.setSoLinger(true, 0);
            socket.close();
        }
    }
}
