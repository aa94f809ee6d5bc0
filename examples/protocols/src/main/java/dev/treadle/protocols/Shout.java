package dev.treadle.protocols;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Tunnel;
import dev.treadle.server.Protocol;
import dev.treadle.server.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A line protocol that answers each line in capitals. One handler serves every way in. */
public final class Shout {
    /** No HTTP method starts with this. */
    static final Protocol BY_FIRST_BYTES = Protocol.startingWith("shout ".getBytes(US_ASCII), Shout::speak);

    /** For a listener with TLS. */
    static final Protocol BY_ALPN = Protocol.negotiatedAs("shout", Shout::speak);

    private Shout() {}

    /** It never holds a whole line, so it needs no limit on their length. */
    static void speak(Tunnel tunnel) throws IOException {
        InputStream in = tunnel.input();
        OutputStream out = tunnel.output();
        for (int c; (c = in.read()) >= 0; ) {
            out.write(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
            if (c == '\n') {
                out.flush();
            }
        }
    }

    /** The one route takes both HTTP/1.1's {@code Upgrade} and HTTP/2's extended CONNECT, and answers others with 426. */
    static Router routes() {
        return Router.builder()
                .get("/", _ -> Response.text("This port also speaks shout.\n"))
                .get("/shout", _ -> Response.deferred(exchange -> speak(exchange.upgrade("shout", Headers.EMPTY))))
                .build();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8080"));
        try (Server server = Server.builder()
                .port(port)
                .protocol(BY_FIRST_BYTES)
                .handler(routes())
                .start()) {
            System.out.println("Try: curl " + server.uri() + "/");
            System.out.println("And: echo shout hello | nc -N 127.0.0.1 " + server.port());
            server.await();
        }
    }
}
