package dev.treadle.websocket;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.websocket.DeflateTerms;
import dev.treadle.internal.codec.websocket.HandshakeKey;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a server agrees to in the opening handshake (RFC 6455 §4.2, RFC 8441 §5), and the headers that say so. */
record Handshake(
        Headers headers,
        @Nullable String subprotocol,
        @Nullable DeflateTerms deflate) {
    static final String PROTOCOL = "websocket";

    static final String KEY = "Sec-WebSocket-Key";
    static final String VERSION = "Sec-WebSocket-Version";
    static final String SUBPROTOCOL = "Sec-WebSocket-Protocol";
    static final String EXTENSIONS = "Sec-WebSocket-Extensions";

    /** The reply to a request that cannot be accepted, or null. */
    static @Nullable Response refusal(Request request, WebSocketOptions options) {
        if (!request.method().equals("GET") || !request.offersUpgrade(PROTOCOL)) {
            return upgradeRequired("this route speaks only WebSocket");
        }
        if (!request.headers().all(VERSION).equals(List.of("13"))) {
            return upgradeRequired(VERSION + " must be 13").withHeader(VERSION, "13");
        }
        List<String> keys = request.headers().all(KEY);
        if (hasKey(request) && (keys.size() != 1 || !HandshakeKey.isValid(keys.getFirst()))) {
            return Response.problem(Status.BAD_REQUEST, KEY + " must be 16 bytes in base64");
        }
        for (String origin : request.headers().all("Origin")) {
            if (!options.anyOrigin && !allows(request, options, origin.toLowerCase(Locale.ROOT))) {
                String problem = "origin " + Log.quote(origin) + " is not allowed";
                WebSocket.LOG.repeated(
                        Level.INFO, "origin", request + " refused with 403: " + problem + " (allowedOrigins)", null);
                return Response.problem(Status.FORBIDDEN, problem);
            }
        }
        return null;
    }

    /** For a request that has no {@link #refusal}. */
    static Handshake of(Request request, WebSocketOptions options) {
        Headers.Builder headers = Headers.builder();
        if (hasKey(request)) {
            headers.add(
                    "Sec-WebSocket-Accept",
                    HandshakeKey.answer(request.header(KEY).orElseThrow()));
        }
        String subprotocol = options.subprotocols.stream()
                .filter(name -> elements(request, SUBPROTOCOL).contains(name))
                .findFirst()
                .orElse(null);
        if (subprotocol != null) {
            headers.add(SUBPROTOCOL, subprotocol);
        }
        DeflateTerms deflate = options.deflate ? DeflateTerms.accept(elements(request, EXTENSIONS)) : null;
        if (deflate != null) {
            headers.add(EXTENSIONS, deflate.response());
        }
        return new Handshake(headers.build(), subprotocol, deflate);
    }

    private static boolean hasKey(Request request) {
        return request.version() != Version.HTTP_2;
    }

    private static Response upgradeRequired(String detail) {
        return Response.problem(Status.UPGRADE_REQUIRED, detail)
                .withHeader("Upgrade", PROTOCOL)
                .withHeader("Connection", "Upgrade");
    }

    /** In cleartext an https page passes too, because a proxy in front may have ended TLS. */
    private static boolean allows(Request request, WebSocketOptions options, String origin) {
        String host = request.authority().orElse("").toLowerCase(Locale.ROOT);
        String given = withoutDefaultPort(origin);
        return options.origins.contains(given)
                || given.equals(withoutDefaultPort("https://" + host))
                || (request.scheme().equals("http") && given.equals(withoutDefaultPort("http://" + host)));
    }

    static String withoutDefaultPort(String origin) {
        boolean implied = (origin.startsWith("https:") && origin.endsWith(":443"))
                || (origin.startsWith("http:") && origin.endsWith(":80"));
        return implied ? origin.substring(0, origin.lastIndexOf(':')) : origin;
    }

    private static List<String> elements(Request request, String header) {
        return request.headers().all(header).stream()
                .flatMap(value -> Arrays.stream(value.split(",", -1)))
                .map(String::strip)
                .toList();
    }
}
