package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.codec.websocket.HandshakeKey;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Forwards a WebSocket: its handshake as a call, and from then on its bytes, which it does not look at. */
final class WebSocketRelay {
    private static final String PROTOCOL = "websocket";
    private static final String KEY = "Sec-WebSocket-Key";
    private static final int BUFFER_BYTES = 4 * 1024;

    /** How long the upstream has to finish, once the caller has. */
    private static final Duration LINGER = Duration.ofSeconds(5);

    private final Tunnel caller;
    private final Tunnel upstream;

    /** Whether the upstream has sent anything since the caller's silence was last judged. */
    private final AtomicBoolean heard = new AtomicBoolean();

    private WebSocketRelay(Tunnel caller, Tunnel upstream) {
        this.caller = caller;
        this.upstream = upstream;
    }

    /** Other protocols are not passed on: after an upgrade to h2c, say, a caller's requests would skip every filter. */
    static boolean isAskedBy(Request request) {
        return request.offersUpgrade(PROTOCOL)
                && request.method().equals("GET")
                && request.remoteAddress().isPresent();
    }

    /** Restores what {@link Forwarding} has dropped, and adds the key that HTTP/2 does without. */
    static Request offer(Request forwarded) {
        Request upgrade = forwarded.withHeader("Connection", "Upgrade").withHeader("Upgrade", PROTOCOL);
        return upgrade.version() == Version.HTTP_2 ? upgrade.withHeader(KEY, HandshakeKey.random()) : upgrade;
    }

    static Response forward(Transport transport, CallSettings settings, Request request) throws IOException {
        Call call;
        Response response;
        // Only the handshake is cancelled with the request. A caller that leaves later may have sent a close frame
        // first.
        try (CallTask handshake = new CallTask()) {
            call = handshake.call(() -> new Call(transport, settings, Call.Mode.UPGRADE));
            response = handshake.call(() -> call.run(request));
        }
        Tunnel upstream = call.tunnel();
        if (upstream == null || response.status() != Status.OK) {
            return response;
        }
        request.onComplete(response::close);
        request.markLongLived();
        Headers headers = request.version() == Version.HTTP_2
                ? response.headers().without("Sec-WebSocket-Accept")
                : response.headers();
        return Response.deferred(exchange -> new WebSocketRelay(exchange.upgrade(PROTOCOL, headers), upstream).run());
    }

    /** Either side's failure is a reset for the other, and no fault of the proxy's. */
    private void run() throws InterruptedException {
        Thread back = Threads.virtual("treadle-relay", () -> pass(upstream, caller));
        back.start();
        pass(caller, upstream);
        if (!back.join(LINGER)) {
            abort();
        }
    }

    private void pass(Tunnel from, Tunnel to) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try {
            for (int count; (count = read(from, buffer)) >= 0; ) {
                to.output().write(buffer, 0, count);
                if (from.input().available() == 0) {
                    to.output().flush();
                }
            }
            to.output().close();
        } catch (IOException | CancellationException _) {
            abort();
        }
    }

    /** The caller's tunnel has the server's idle timeout, which holds only if the upstream is silent too. */
    private int read(Tunnel from, byte[] buffer) throws IOException {
        while (true) {
            try {
                int count = from.input().read(buffer);
                heard.set(from.equals(upstream));
                return count;
            } catch (SocketTimeoutException e) {
                if (!heard.getAndSet(false)) {
                    throw e;
                }
            }
        }
    }

    private void abort() {
        caller.abort();
        upstream.abort();
    }
}
