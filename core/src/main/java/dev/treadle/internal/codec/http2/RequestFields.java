package dev.treadle.internal.codec.http2;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.codec.http1.RequestHead;
import org.jspecify.annotations.Nullable;

/** Reads a field section as a request (RFC 9113 §8.3.1), which then has the meaning that it would in HTTP/1.1. */
public final class RequestFields {
    private RequestFields() {}

    /** What makes the request malformed, so that its stream is reset; or null. */
    public static @Nullable String malformation(FieldSection fields) {
        if (fields.malformation() != null || fields.excess() != null) {
            return fields.malformation();
        }
        String method = fields.method();
        String path = fields.path();
        if (method == null || !Ascii.isToken(method)) {
            return "a request has no valid :method";
        }
        if (fields.status() != null) {
            return "a request has :status";
        }
        if (fields.protocol() != null && !(method.equals("CONNECT") && Ascii.isToken(fields.protocol()))) {
            return ":protocol is not a token, or is not in a CONNECT";
        }
        if (method.equals("CONNECT") && fields.protocol() == null) {
            return fields.authority() != null && fields.pseudoCount() == 2 ? null : "CONNECT has other than :authority";
        }
        if (fields.scheme() == null || path == null) {
            return "a request has no :scheme or no :path";
        }
        return path.startsWith("/") || (path.equals("*") && method.equals("OPTIONS"))
                ? null
                : ":path " + Log.quote(path) + " is not a path";
    }

    /**
     * The head of a request that is not malformed. Its body's length is {@link RequestHead#CHUNKED} if not declared. An
     * extended CONNECT (RFC 8441) reads as the GET with {@code Upgrade} that it replaces, so one route serves both.
     */
    public static RequestHead head(FieldSection fields, HeadLimits limits, boolean endStream)
            throws BadMessageException {
        if (fields.excess() != null) {
            throw new BadMessageException(431, "request head " + fields.excess());
        }
        String method = fields.method();
        String path = fields.path();
        if (method == null || path == null) {
            throw new BadMessageException(501, "CONNECT is not supported");
        }
        if (path.length() > limits.maxRequestLineBytes()) {
            throw new BadMessageException(
                    414,
                    "request target exceeds " + limits.maxRequestLineBytes() + " bytes (maxRequestLineBytes): "
                            + path.length());
        }
        HeaderBlock headers = fields.headers();
        String authority = fields.authority();
        int host = headers.find(KnownHeader.HOST, 0);
        if (authority != null
                && !Ascii.equalsIgnoreCase(
                        headers.array(), headers.valueStart(host), headers.valueEnd(host), authority)) {
            throw new BadMessageException("Host differs from :authority");
        }
        String protocol = fields.protocol();
        if (protocol != null) {
            method = "GET";
            headers = new HeaderBlock.Builder()
                    .addAll(headers, null)
                    .add("connection", "upgrade")
                    .add("upgrade", protocol)
                    .build();
        }
        return RequestHead.of(method, target(path), false, headers, endStream ? 0 : RequestHead.CHUNKED);
    }

    /** Takes what a request line could hold. */
    private static String target(String path) throws BadMessageException {
        boolean ascii = true;
        for (int i = 0; i < path.length(); i++) {
            char c = path.charAt(i);
            if (c <= ' ' || c == '#') {
                throw new BadMessageException(":path has the invalid character " + Log.quote(String.valueOf(c)));
            }
            ascii &= c < 0x80;
        }
        return ascii ? path : PercentEncoding.escapeInvisible(Ascii.bytes(path), 0, path.length());
    }
}
