package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Settings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.zip.Deflater;

/**
 * A filter that gzips replies for the clients that take it, streamed and deferred ones too, whose flushes still reach the
 * client at once. Immutable.
 *
 * <p>Leave it off a route whose reply holds a secret beside text that another site can choose: the compressed length
 * gives the secret away.
 */
public final class Compression implements Filter {
    /** A larger array is compressed as it is sent, so that no second copy of it is held. */
    private static final int MAX_WHOLE_BYTES = 1 << 20;

    private final int level;
    private final int minBytes;
    private final Predicate<MediaType> types;

    private Compression(int level, int minBytes, Predicate<MediaType> types) {
        this.level = level;
        this.minBytes = minBytes;
        this.types = types;
    }

    /** At level 1, for replies of {@linkplain #isText text} that are not known to be under 1 KiB. */
    public static Compression gzip() {
        return new Compression(Deflater.BEST_SPEED, 1024, Compression::isText);
    }

    /**
     * A filter that decodes gzip request bodies. The handler sees no {@code Content-Encoding} and no length, and the
     * server's {@code maxBodyBytes} bounds what comes out, streamed or not. Any other coding is a 415.
     */
    public static Filter decodingRequests() {
        return RequestDecoding::filter;
    }

    /** From 1, the fastest, to 9, the smallest. */
    public Compression level(int newLevel) {
        return new Compression((int) Settings.between("level", newLevel, 1, 9), minBytes, types);
    }

    public Compression minBytes(int bytes) {
        return new Compression(level, Settings.atLeast("minBytes", bytes, 1), types);
    }

    /** Which media types to compress. */
    public Compression types(Predicate<MediaType> test) {
        return new Compression(level, minBytes, Objects.requireNonNull(test));
    }

    /** Text, JSON, XML, scripts and the like. Not event streams: each would hold 256 KiB outside the heap while it is open. */
    public static boolean isText(MediaType type) {
        String name = type.essence();
        if (name.startsWith("application/grpc")) {
            return false; // It compresses message by message, and its peers know no other way.
        }
        return name.startsWith("text/")
                ? !name.equals("text/event-stream")
                : name.endsWith("json")
                        || name.endsWith("+xml")
                        || name.endsWith("/xml")
                        || name.endsWith("/javascript")
                        || name.endsWith("/yaml")
                        || name.endsWith("/jsonl")
                        || name.equals("application/wasm");
    }

    @Override
    public Response filter(Request request, Handler next) throws Exception {
        Response response = next.handle(request);
        if (!response.isDeferred()) {
            return compress(request, response);
        }
        return Response.deferred(exchange -> {
            try (GzipExchange gzip = new GzipExchange(exchange, this, request)) {
                response.respondTo(gzip);
                gzip.finish();
            }
        });
    }

    Response compress(Request request, Response response) throws IOException {
        Body body = response.body();
        byte[] bytes = body.array();
        long declared = declaredLength(response.headers());
        // An empty reply to HEAD may come from a route that knows the length and did not build the content.
        boolean standsIn = bytes != null
                && bytes.length == 0
                && declared >= 0
                && request.method().equals("HEAD");
        long length = standsIn ? declared : body.length().orElse(declared);
        Response head = head(request, response, length);
        if (!encodes(response, head)) {
            return head;
        }
        if (bytes != null && !standsIn && bytes.length <= MAX_WHOLE_BYTES) {
            ByteArrayOutputStream packed = new ByteArrayOutputStream(bytes.length / 4 + 32);
            pack(body, length, packed);
            return head.withBody(Body.of(packed.toByteArray()));
        }
        // A file is measured again when it is opened.
        long promised = response.isStreamed() ? length : -1;
        return head.withBody(Body.madeOf(List.of(body), -1, out -> pack(body, promised, out)));
    }

    /** Returns -1 if there is none. */
    static long declaredLength(Headers headers) {
        HeaderBlock fields = headers.block();
        int field = fields.find(KnownHeader.CONTENT_LENGTH, 0);
        return field < 0 ? -1 : fields.number(field);
    }

    private void pack(Body body, long length, OutputStream out) throws IOException {
        try (GzipStream gzip = open(out, length)) {
            body.writeTo(gzip.lent());
            gzip.finish();
        }
    }

    GzipStream open(OutputStream out, long length) {
        return new GzipStream(out, level, length);
    }

    static boolean encodes(Response before, Response after) {
        return after.headers().contains("Content-Encoding") && !before.headers().contains("Content-Encoding");
    }

    /** The reply with the headers that it is to have, for content of this length, or -1. */
    Response head(Request request, Response response, long length) {
        Headers headers = response.headers();
        int code = response.status().code();
        if (code == 304) {
            // RFC 9111 §4.3.4: a cache refreshes only the copy that has this very tag.
            boolean heldCompressed = headers.first("ETag")
                    .filter(tag -> FieldValue.elements(request.headers(), "If-None-Match")
                            .contains("W/" + tag))
                    .isPresent();
            return response.withHeaders(heldCompressed ? weakened(headers) : headers)
                    .varyingBy("Accept-Encoding");
        }
        if (code == 204
                || code == 205
                || headers.contains("Content-Encoding")
                || headers.contains("Content-Digest")
                || headers.contains("Repr-Digest")
                || headers.lists("Cache-Control", "no-transform")
                || !MediaType.of(headers).filter(types).isPresent()) {
            return response;
        }
        Response varying = response.varyingBy("Accept-Encoding");
        if (code == 206
                || (length >= 0 && length < minBytes)
                || Negotiation.encoding(request, "gzip").isEmpty()) {
            return varying;
        }
        return varying.withHeaders(weakened(varying.headers())
                .without("Content-Length")
                .without("Accept-Ranges")
                .withAdded("Content-Encoding", "gzip"));
    }

    /** RFC 9110 §8.8.1: a strong tag stands for the very bytes. */
    private static Headers weakened(Headers headers) {
        return headers.first("ETag")
                .filter(tag -> !tag.startsWith("W/"))
                .map(tag -> headers.with("ETag", "W/" + tag))
                .orElse(headers);
    }
}
