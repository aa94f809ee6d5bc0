package dev.treadle.websocket;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.websocket.DeflateTerms;
import dev.treadle.internal.codec.websocket.HandshakeKey;
import java.net.ProtocolException;
import java.util.List;

/**
 * A client's side of one opening handshake: RFC 6455 §4.1.
 *
 * @hidden
 */
public final class ClientHandshake {
    private final WebSocketOptions options;
    private final String key = HandshakeKey.random();

    public ClientHandshake(WebSocketOptions options) {
        this.options = options;
    }

    public Request offer(Request request) {
        if (!request.method().equals("GET")) {
            throw new IllegalArgumentException("a WebSocket opens with a GET, not with " + request);
        }
        Headers headers = request.headers()
                .with("Connection", "Upgrade")
                .with("Upgrade", Handshake.PROTOCOL)
                .with(Handshake.VERSION, "13")
                .with(Handshake.KEY, key)
                .without(Handshake.SUBPROTOCOL)
                .without(Handshake.EXTENSIONS);
        if (!options.subprotocols.isEmpty()) {
            headers = headers.with(Handshake.SUBPROTOCOL, String.join(", ", options.subprotocols));
        }
        if (options.deflate) {
            headers = headers.with(Handshake.EXTENSIONS, DeflateTerms.OFFER);
        }
        return request.withHeaders(headers);
    }

    /** Checks the server's 101. {@code release} frees the connection, and can be called twice. */
    public WebSocket open(Headers reply, Tunnel tunnel, Runnable release) throws ProtocolException {
        if (!reply.lists("Upgrade", Handshake.PROTOCOL) || !reply.lists("Connection", "upgrade")) {
            throw new ProtocolException("the 101 is not for a WebSocket");
        }
        if (!reply.all("Sec-WebSocket-Accept").equals(List.of(HandshakeKey.answer(key)))) {
            throw new ProtocolException("Sec-WebSocket-Accept does not answer the key");
        }
        List<String> chosen = reply.all(Handshake.SUBPROTOCOL);
        if (chosen.size() > 1 || !options.subprotocols.containsAll(chosen)) {
            throw new ProtocolException("subprotocol " + Log.quote(String.join(", ", chosen)) + " was not offered");
        }
        String extensions = String.join(",", reply.all(Handshake.EXTENSIONS));
        DeflateTerms deflate = options.deflate ? DeflateTerms.granted(extensions) : null;
        if (deflate == null && !extensions.isEmpty()) {
            throw new ProtocolException("extension " + Log.quote(extensions) + " is not what was offered");
        }
        return WebSocket.connected(
                tunnel, new Handshake(reply, chosen.isEmpty() ? null : chosen.getFirst(), deflate), options, release);
    }
}
