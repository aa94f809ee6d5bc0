package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.GzipDecoder;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.ZipException;

/** See {@link Compression#decodingRequests}. */
final class RequestDecoding {
    private RequestDecoding() {}

    static Response filter(Request request, Handler next) throws Exception {
        List<String> codings = FieldValue.elements(request.headers(), "Content-Encoding");
        codings.removeIf("identity"::equalsIgnoreCase);
        if (codings.isEmpty() || request.body().length().orElse(1) == 0) {
            return next.handle(request.withHeaders(request.headers().without("Content-Encoding")));
        }
        if (codings.size() > 1 || !codings.getFirst().matches("(?i)(x-)?gzip")) {
            // RFC 9110 §15.5.16
            return Response.problem(
                            Status.UNSUPPORTED_MEDIA_TYPE,
                            "Content-Encoding must be gzip, but is " + Log.quote(String.join(", ", codings)))
                    .withHeader("Accept-Encoding", "gzip");
        }
        Body decoded = request.body().decoded(RequestDecoding::inflate);
        request.onComplete(decoded::close);
        return next.handle(request.withHeaders(
                        request.headers().without("Content-Encoding").without("Content-Length"))
                .withBody(decoded));
    }

    private static InputStream inflate(InputStream in) {
        GzipDecoder decoder = new GzipDecoder(in);
        return new BulkInputStream() {
            @Override
            protected int readSome(byte[] into, int offset, int length) throws IOException {
                try {
                    return decoder.read(into, offset, length);
                } catch (ZipException e) {
                    throw new BodyException(Status.BAD_REQUEST, "the request's gzip is malformed: " + e.getMessage());
                }
            }

            @Override
            public void close() {
                decoder.close();
            }
        };
    }
}
