package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Encodes the parts of a message. */
public final class MessageEncoder {
    /** Fields that only the connection may write: a handler's could disagree with the bytes that follow. */
    private static final int FRAMING = KnownHeader.CONTENT_LENGTH.bit() | KnownHeader.TRANSFER_ENCODING.bit();

    private static final byte[] DATE = Ascii.bytes("Date: ");
    private static final byte[] CONTENT_LENGTH = Ascii.bytes("Content-Length: ");
    private static final AtomicReferenceArray<byte[]> STATUS_LINES = new AtomicReferenceArray<>(600);

    private MessageEncoder() {}

    /** A request's line and fields. {@code host} stands in for a Host among the fields. */
    public static void request(ByteBuilder out, String method, String target, String host, HeaderBlock fields) {
        out.append(method);
        out.append(' ');
        out.append(target);
        out.append(" HTTP/1.1\r\nHost: ");
        out.append(host);
        out.appendCrlf();
        fields(out, fields, KnownHeader.HOST.bit());
    }

    /** A code always has the same reason, so each line is encoded once. */
    public static void statusLine(ByteBuilder out, int code, String reason) {
        byte[] line = STATUS_LINES.get(code);
        if (line == null) {
            line = Ascii.bytes("HTTP/1.1 " + code + " " + reason + "\r\n");
            STATUS_LINES.set(code, line);
        }
        out.append(line);
    }

    /** Writes fields, other than those that frame the body or speak for the connection. */
    public static void fields(ByteBuilder out, HeaderBlock fields) {
        fields(out, fields, 0);
    }

    private static void fields(ByteBuilder out, HeaderBlock fields, int except) {
        for (int field = 0; field < fields.size(); field++) {
            if (!fields.isAmong(field, except | FRAMING | KnownHeader.CONNECTION.bit())) {
                fields.appendTo(out, field);
                out.appendCrlf();
            }
        }
    }

    /** Writes the options of Connection fields, such as {@code upgrade}, but not the two that the connection decides. */
    public static void connectionOptions(ByteBuilder out, HeaderBlock fields) {
        for (int field = -1; (field = fields.find(KnownHeader.CONNECTION, field + 1)) >= 0; ) {
            for (String listed : fields.value(field).split(",", -1)) {
                String option = listed.trim();
                if (!option.isEmpty() && !option.equalsIgnoreCase("close") && !option.equalsIgnoreCase("keep-alive")) {
                    out.append("Connection: " + option + "\r\n");
                }
            }
        }
    }

    public static void date(ByteBuilder out, byte[] date) {
        out.append(DATE);
        out.append(date);
        out.appendCrlf();
    }

    public static void contentLength(ByteBuilder out, long length) {
        out.append(CONTENT_LENGTH);
        out.appendDecimal(length);
        out.appendCrlf();
    }

    public static void chunked(ByteBuilder out) {
        out.append("Transfer-Encoding: chunked\r\n");
    }

    public static void connection(ByteBuilder out, boolean keepAlive) {
        out.append(keepAlive ? "Connection: keep-alive\r\n" : "Connection: close\r\n");
    }

    /** Starts a chunk, whose data the caller follows with CRLF. */
    public static void chunkSize(ByteBuilder out, int size) {
        out.append(Integer.toHexString(size));
        out.appendCrlf();
    }

    /** A whole chunk, which must not be empty. */
    public static void chunk(ByteBuilder out, byte[] bytes, int offset, int count) {
        chunkSize(out, count);
        out.append(bytes, offset, count);
        out.appendCrlf();
    }

    public static void lastChunk(ByteBuilder out, HeaderBlock trailers) {
        chunkSize(out, 0);
        fields(out, trailers);
        out.appendCrlf();
    }
}
