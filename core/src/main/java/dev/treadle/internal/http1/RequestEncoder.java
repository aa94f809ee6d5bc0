package dev.treadle.internal.http1;

import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.call.Outgoing;
import dev.treadle.internal.codec.http1.MessageEncoder;
import org.jspecify.annotations.Nullable;

/** Encodes the head of a request. */
final class RequestEncoder {
    private RequestEncoder() {}

    /**
     * A {@code length} of -1 announces chunks.
     *
     * @param proxyFields not null if it goes to a proxy that takes absolute targets
     */
    static void head(ByteBuilder out, Outgoing request, long length, @Nullable HeaderBlock proxyFields) {
        HeaderBlock fields = request.headers();
        String target = request.target();
        if (proxyFields != null) {
            // RFC 9112 §3.2.2, §3.2.4. The proxy goes where this says, so a Host header has no part in it.
            target = "http://" + request.server() + (target.equals("*") ? "" : target);
        }
        MessageEncoder.request(out, request.method(), target, request.authority(), fields);
        if (proxyFields != null) {
            MessageEncoder.fields(out, proxyFields);
        }
        MessageEncoder.connectionOptions(out, fields);
        if (fields.lists(KnownHeader.CONNECTION, "close")) {
            MessageEncoder.connection(out, false);
        }
        if (length < 0) {
            MessageEncoder.chunked(out);
        } else if (request.declares(length)) {
            MessageEncoder.contentLength(out, length);
        }
        out.appendCrlf();
    }
}
