package dev.treadle.spring;

import dev.treadle.client.Client;
import dev.treadle.client.ClientException;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.AbstractClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** One of Spring's requests, on its way through a client. */
final class ClientCall extends AbstractClientHttpRequest implements StreamingHttpOutputMessage {
    /** A body up to this size is sent from memory: with a length, in one write, and again after a redirect. */
    private static final int WHOLE_BYTES = 256 * 1024;

    private final Client client;
    private final URI uri;
    private final HttpMethod method;
    private @Nullable ByteArrayOutputStream written;
    private StreamingHttpOutputMessage.@Nullable Body streamed;

    /** Stops a writer whose content is too large to keep. */
    private static final class Capped extends FilterOutputStream {
        private long room = WHOLE_BYTES;

        Capped(OutputStream out) {
            super(out);
        }

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            room -= length;
            if (room < 0) {
                throw new IOException("too large to send from memory");
            }
            out.write(bytes, offset, length);
        }
    }

    ClientCall(Client client, URI uri, HttpMethod method) {
        this.client = client;
        this.uri = uri;
        this.method = method;
    }

    @Override
    public HttpMethod getMethod() {
        return method;
    }

    @Override
    public URI getURI() {
        return uri;
    }

    @Override
    public void setBody(StreamingHttpOutputMessage.Body body) {
        assertNotExecuted();
        streamed = body;
    }

    @Override
    protected OutputStream getBodyInternal(HttpHeaders headers) {
        if (written == null) {
            written = new ByteArrayOutputStream();
        }
        return written;
    }

    @Override
    protected ClientHttpResponse executeInternal(HttpHeaders headers) throws IOException {
        Headers.Builder fields = Headers.builder();
        headers.forEach(
                (name, values) -> values.forEach(value -> fields.add(name, Objects.requireNonNullElse(value, ""))));
        Request request = Request.of(method.name(), uri.toString())
                .withHeaders(fields.build())
                .withBody(content(headers.getContentLength()));
        try {
            return new ClientReply(client.open(request));
        } catch (ClientException e) {
            throw familiar(e);
        }
    }

    private dev.treadle.http.Body content(long length) throws IOException {
        StreamingHttpOutputMessage.Body body = streamed;
        if (body == null) {
            return written == null ? dev.treadle.http.Body.empty() : dev.treadle.http.Body.of(written.toByteArray());
        }
        if (length <= WHOLE_BYTES && (length >= 0 || body.repeatable())) {
            ByteArrayOutputStream whole = new ByteArrayOutputStream();
            Capped capped = new Capped(whole);
            try {
                body.writeTo(capped);
            } catch (IOException | RuntimeException e) {
                if (capped.room >= 0 || !body.repeatable()) {
                    throw e;
                }
            }
            if (capped.room >= 0) {
                return dev.treadle.http.Body.of(whole.toByteArray());
            }
        }
        return length < 0
                ? dev.treadle.http.Body.streaming(body::writeTo)
                : dev.treadle.http.Body.streaming(length, body::writeTo);
    }

    /** Retry policies and handlers tell failures apart by the JDK's classes. */
    private static IOException familiar(ClientException failure) {
        return switch (failure.kind()) {
            case TIMEOUT -> (IOException) new SocketTimeoutException(failure.getMessage()).initCause(failure);
            case CONNECT -> (IOException) new ConnectException(failure.getMessage()).initCause(failure);
            default -> failure;
        };
    }
}
