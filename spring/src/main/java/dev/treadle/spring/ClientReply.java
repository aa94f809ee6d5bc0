package dev.treadle.spring;

import dev.treadle.client.ClientException;
import dev.treadle.http.Response;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A reply as Spring reads it. Its body streams, so it can be of any size. */
final class ClientReply implements ClientHttpResponse {
    // What a close spends on the rest of a body, which is cheaper than a new connection.
    private static final int DRAIN_BYTES = 256 * 1024;
    private static final long DRAIN_MILLIS = 100;

    private final Response response;
    private final ClientFailures failures;
    private final HttpHeaders headers = new HttpHeaders();
    private final Content content;

    /** Spring's JDK client also decodes where the application has set Accept-Encoding itself, which Treadle's leaves alone. */
    private final @Nullable String coding;

    private @Nullable InputStream body;

    ClientReply(Response response, ClientFailures failures) throws IOException {
        this.response = response;
        this.failures = failures;
        content = new Content(response.body().stream(), response.body().length().orElse(Long.MAX_VALUE));
        response.headers().forEach(headers::add);
        coding = response.header("Content-Encoding")
                .filter(name -> content.left > 0 && (name.equalsIgnoreCase("gzip") || name.equalsIgnoreCase("deflate")))
                .orElse(null);
        if (coding != null) {
            headers.remove(HttpHeaders.CONTENT_ENCODING);
            headers.remove(HttpHeaders.CONTENT_LENGTH);
        }
    }

    @Override
    public HttpStatusCode getStatusCode() {
        return HttpStatusCode.valueOf(response.status().code());
    }

    @Override
    public String getStatusText() {
        return response.status().reason();
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public InputStream getBody() throws IOException {
        if (body == null) {
            body = coding == null
                    ? content
                    : coding.equalsIgnoreCase("gzip")
                            ? new GZIPInputStream(content, 8192)
                            : new InflaterInputStream(content);
        }
        return body;
    }

    @Override
    public void close() {
        content.close();
    }

    /** Any thread may close it. */
    private final class Content extends InputStream {
        private final InputStream in;

        /** At most this much is unread. Only the reader writes it. */
        private volatile long left;

        private volatile boolean closed;

        Content(InputStream in, long length) {
            this.in = in;
            this.left = length;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (left == 0) {
                return length == 0 ? 0 : -1;
            }
            try {
                int count = in.read(into, offset, length);
                if (closed) {
                    throw new IOException("the reply is closed"); // The close may have skipped what came before.
                }
                long before = left;
                left = count < 0 ? 0 : before - count;
                return count;
            } catch (ClientException e) {
                throw failures.familiar(e);
            }
        }

        @Override
        public int available() throws IOException {
            return in.available();
        }

        @Override
        public void close() {
            if (closed) {
                return;
            }
            closed = true;
            try (response) {
                if (left > 0 && (left <= DRAIN_BYTES || response.body().length().isEmpty())) {
                    drain();
                }
            }
        }

        /** A parser stops at the end of its document, and the last chunk is often still on its way. */
        private void drain() {
            CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();
            var _ = drained.orTimeout(DRAIN_MILLIS, TimeUnit.MILLISECONDS).whenComplete((_, _) -> response.close());
            try {
                in.skipNBytes(DRAIN_BYTES + 1);
            } catch (IOException | CancellationException _) {
                // The end, or a connection that is of no more use.
            } finally {
                drained.complete(null);
            }
        }
    }
}
