package dev.treadle.internal.codec.http1;

import static dev.treadle.internal.base.KnownHeader.CONNECTION;
import static dev.treadle.internal.base.KnownHeader.CONTENT_LENGTH;
import static dev.treadle.internal.base.KnownHeader.EXPECT;
import static dev.treadle.internal.base.KnownHeader.HOST;
import static dev.treadle.internal.base.KnownHeader.TRANSFER_ENCODING;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.UriPath;
import java.util.ArrayList;
import java.util.List;

/**
 * A request head with exactly one meaning.
 *
 * @param target the path and query, or {@code *}
 * @param path the canonical path
 * @param bodyLength the number of bytes that follow, or {@link #CHUNKED}
 * @param keepAlive whether the client will take another reply on this connection
 */
public record RequestHead(
        String method,
        String target,
        String path,
        boolean http10,
        HeaderBlock headers,
        long bodyLength,
        boolean keepAlive,
        boolean expectsContinue) {

    public static final long CHUNKED = -1;

    private static final boolean[] HOST_NAME = Ascii.alphanumericOr("-._~%!$&'()*+;=");

    static RequestHead of(String method, String target, boolean http10, HeaderBlock headers)
            throws BadMessageException {
        return of(method, target, http10, headers, 0);
    }

    /** {@code undeclared} is the length of the body if no field gives one. */
    public static RequestHead of(String method, String target, boolean http10, HeaderBlock headers, long undeclared)
            throws BadMessageException {
        checkHost(headers, http10);
        if (method.equals("CONNECT")) {
            throw new BadMessageException(501, "CONNECT is not supported");
        }
        if (target.charAt(0) != '/' && !(target.equals("*") && method.equals("OPTIONS"))) {
            return ofAbsolute(method, target, http10, headers);
        }
        boolean keepAlive = !headers.lists(CONNECTION, "close") && (!http10 || headers.lists(CONNECTION, "keep-alive"));
        long bodyLength = bodyLength("request", headers, http10, undeclared);
        // RFC 9110 §10.1.1: an HTTP/1.0 client's expectation is ignored.
        boolean expectsContinue = !http10 && expectsContinue(headers) && bodyLength != 0;
        return new RequestHead(method, target, path(target), http10, headers, bodyLength, keepAlive, expectsContinue);
    }

    /** RFC 9112 §3.2.2: the authority of an absolute target takes the place of Host. */
    private static RequestHead ofAbsolute(String method, String target, boolean http10, HeaderBlock headers)
            throws BadMessageException {
        int start = UriPath.authorityStart(target);
        int end = UriPath.authorityEnd(target);
        if (start == end || target.charAt(start) == ':') {
            throw new BadMessageException("request target " + Log.quote(target) + " is not a path or an http URI");
        }
        HeaderBlock rehosted = new HeaderBlock.Builder()
                .add(HOST.fieldName(), target.substring(start, end))
                .addAll(headers, HOST.fieldName())
                .build();
        return of(method, (target.startsWith("/", end) ? "" : "/") + target.substring(end), http10, rehosted);
    }

    private static String path(String target) throws BadMessageException {
        try {
            return UriPath.canonicalOf(target);
        } catch (IllegalArgumentException e) {
            throw new BadMessageException("request path " + e.getMessage());
        }
    }

    /** RFC 9112 §3.2. */
    private static void checkHost(HeaderBlock headers, boolean http10) throws BadMessageException {
        int field = headers.find(HOST, 0);
        if (field < 0) {
            if (http10) {
                return;
            }
            throw new BadMessageException("request has no Host header");
        }
        if (headers.find(HOST, field + 1) >= 0) {
            throw new BadMessageException("request has more than one Host header");
        }
        if (!isHostAndPort(headers.array(), headers.valueStart(field), headers.valueEnd(field))) {
            throw new BadMessageException("Host " + Log.quote(headers.value(field)) + " is not a host and port");
        }
    }

    /** RFC 3986 §3.2.2 and §3.2.3. */
    private static boolean isHostAndPort(byte[] bytes, int from, int to) {
        boolean literal = from < to && bytes[from] == '[';
        int at = literal ? from + 1 : from;
        while (at < to && (HOST_NAME[bytes[at] & 0xff] || (literal && bytes[at] == ':'))) {
            at++;
        }
        if (literal && (at == to || at == from + 1 || bytes[at++] != ']')) {
            return false;
        }
        if (at < to && bytes[at] == ':') {
            do {
                at++;
            } while (at < to && Ascii.isDigit(bytes[at]));
        }
        return at == to;
    }

    /** RFC 9112 §6.3. Where it offers a choice between repair and refusal, this refuses. */
    static long bodyLength(String subject, HeaderBlock headers, boolean http10, long undeclared)
            throws BadMessageException {
        int field = headers.find(CONTENT_LENGTH, 0);
        if (headers.has(TRANSFER_ENCODING)) {
            if (field >= 0) {
                throw new BadMessageException(subject + " has both Content-Length and Transfer-Encoding");
            }
            if (http10) {
                throw new BadMessageException("HTTP/1.0 " + subject + " has Transfer-Encoding");
            }
            checkCodings(headers);
            return CHUNKED;
        }
        if (field < 0) {
            return undeclared;
        }
        if (headers.find(CONTENT_LENGTH, field + 1) >= 0) {
            throw new BadMessageException(subject + " has more than one Content-Length header");
        }
        long length = headers.number(field);
        if (length < 0) {
            throw new BadMessageException("Content-Length " + Log.quote(headers.value(field)) + " is not a length");
        }
        return length;
    }

    private static void checkCodings(HeaderBlock headers) throws BadMessageException {
        List<String> codings = new ArrayList<>();
        for (int field = -1; (field = headers.find(TRANSFER_ENCODING, field + 1)) >= 0; ) {
            for (String coding : headers.value(field).split(",", -1)) {
                codings.add(coding.trim());
            }
        }
        if (!codings.removeLast().equalsIgnoreCase("chunked")) {
            throw new BadMessageException("Transfer-Encoding does not end in chunked");
        }
        for (String coding : codings) {
            if (coding.isEmpty() || coding.equalsIgnoreCase("chunked")) {
                throw new BadMessageException("Transfer-Encoding has an empty or repeated coding");
            }
        }
        if (!codings.isEmpty()) {
            throw new BadMessageException(
                    501, "transfer coding " + Log.quote(codings.getFirst()) + " is not supported");
        }
    }

    private static boolean expectsContinue(HeaderBlock headers) throws BadMessageException {
        for (int field = -1; (field = headers.find(EXPECT, field + 1)) >= 0; ) {
            if (!headers.value(field).equalsIgnoreCase("100-continue")) {
                throw new BadMessageException(417, "Expect " + Log.quote(headers.value(field)) + " is not supported");
            }
        }
        return headers.has(EXPECT);
    }
}
