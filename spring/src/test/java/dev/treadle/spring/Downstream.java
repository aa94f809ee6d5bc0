package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;

/** The JDK's own server on loopback, as a peer that shares no code with the client. */
final class Downstream implements AutoCloseable {
    /** A request as it arrived. */
    @SuppressWarnings("ArrayRecordComponent")
    record Seen(String method, String target, com.sun.net.httpserver.Headers headers, byte[] body, int port) {
        String text() {
            return new String(body, UTF_8);
        }
    }

    final List<Seen> seen = new CopyOnWriteArrayList<>();

    private final CountDownLatch closed = new CountDownLatch(1);
    private final HttpServer server;

    static {
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    Downstream() throws IOException {
        this(HttpServer.create());
    }

    Downstream(HttpServer server) throws IOException {
        this.server = server;
        server.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        server.setExecutor(Thread::startVirtualThread);
        server.createContext("/", exchange -> {
            try (exchange) {
                answer(exchange);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        server.start();
    }

    String uri(String path) {
        return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort() + path;
    }

    Seen last() {
        return seen.getLast();
    }

    private void answer(HttpExchange exchange) throws IOException, InterruptedException {
        URI uri = exchange.getRequestURI();
        byte[] body = exchange.getRequestBody().readAllBytes();
        seen.add(new Seen(
                exchange.getRequestMethod(),
                uri.toString(),
                exchange.getRequestHeaders(),
                body,
                exchange.getRemoteAddress().getPort()));
        var headers = exchange.getResponseHeaders();
        OutputStream out = exchange.getResponseBody();
        switch (uri.getPath()) {
            case "/echo" -> send(exchange, 200, body);
            case "/status" -> send(exchange, Integer.parseInt(uri.getQuery()), body);
            case "/redirect" -> {
                headers.add("Location", "/echo");
                send(exchange, Integer.parseInt(uri.getQuery()), new byte[0]);
            }
            case "/cookie" -> {
                headers.add("Set-Cookie", "a=1");
                headers.add("Set-Cookie", "b=2");
                send(exchange, 200, new byte[0]);
            }
            case "/gzip", "/deflate" -> {
                headers.add("Content-Encoding", uri.getPath().substring(1));
                exchange.sendResponseHeaders(200, 0);
                try (OutputStream coded =
                        uri.getPath().equals("/gzip") ? new GZIPOutputStream(out) : new DeflaterOutputStream(out)) {
                    coded.write("plain".getBytes(UTF_8));
                }
            }
            case "/late-end", "/no-end" -> {
                headers.add("Content-Type", "application/json");
                exchange.sendResponseHeaders(200, 0);
                out.write("{}".getBytes(UTF_8));
                out.flush();
                var _ = closed.await(uri.getPath().equals("/late-end") ? 5 : 600_000, TimeUnit.MILLISECONDS);
            }
            case "/silent" -> closed.await();
            default ->
                send(exchange, 200, exchange.getRequestMethod().equals("HEAD") ? new byte[0] : "ok".getBytes(UTF_8));
        }
    }

    private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        if (body.length > 0) {
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        closed.countDown();
        server.stop(0);
    }
}
