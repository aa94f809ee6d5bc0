package dev.treadle.spring;

import dev.treadle.client.Client;
import dev.treadle.client.ClientException;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.AbstractClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.StringUtils;

/** One of Spring's requests, on its way through a client. */
final class ClientCall extends AbstractClientHttpRequest implements StreamingHttpOutputMessage {
    /** A body up to this size is sent from memory: with a length, and again after a redirect. */
    private static final int WHOLE_BYTES = 1 << 20;

    /** Applications copy a received request's headers into a call, and count on these being left out, as for the JDK's client. */
    private static final Set<String> DROPPED = dropped();

    private final Client client;
    private final ClientFailures failures;
    private final URI uri;
    private final HttpMethod method;
    private @Nullable ByteArrayOutputStream written;
    private StreamingHttpOutputMessage.@Nullable Body streamed;
    private byte @Nullable [] given;

    ClientCall(Client client, ClientFailures failures, URI uri, HttpMethod method) {
        this.client = client;
        this.failures = failures;
        this.uri = uri;
        this.method = method;
    }

    private static Set<String> dropped() {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(List.of("Connection", "Expect", "Host", "Upgrade"));
        for (String allowed :
                StringUtils.tokenizeToStringArray(System.getProperty("jdk.httpclient.allowRestrictedHeaders"), ",")) {
            names.remove(allowed);
        }
        return names;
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
        given = null;
    }

    @Override
    public void setBody(byte[] body) {
        assertNotExecuted();
        streamed = null;
        given = body;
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
        headers.forEach((name, values) -> {
            if (!DROPPED.contains(name)) {
                values.forEach(value -> fields.add(name, Objects.requireNonNullElse(value, "")));
            }
        });
        Request request = Request.of(method.name(), target()).withHeaders(fields.build());
        try {
            return new ClientReply(client.open(request.withBody(content(headers.getContentLength()))), failures);
        } catch (ClientException e) {
            throw failures.familiar(e);
        }
    }

    /** The JDK's client ignores a user before the host, where Treadle's refuses it. */
    private String target() {
        String authority = uri.getRawAuthority();
        int at = authority == null ? -1 : authority.lastIndexOf('@');
        String text = uri.toString();
        int start = text.indexOf("//") + 2;
        return at < 0 ? text : text.substring(0, start) + text.substring(start + at + 1);
    }

    private dev.treadle.http.Body content(long length) throws IOException {
        StreamingHttpOutputMessage.Body body = streamed;
        if (body == null) {
            byte[] bytes = given == null && written != null ? written.toByteArray() : given;
            return bytes == null ? dev.treadle.http.Body.empty() : dev.treadle.http.Body.of(bytes);
        }
        if (length > WHOLE_BYTES) {
            return dev.treadle.http.Body.streaming(length, body::writeTo);
        }
        if (length >= 0) {
            ByteArrayOutputStream whole = new ByteArrayOutputStream((int) length);
            body.writeTo(whole);
            return dev.treadle.http.Body.of(whole.toByteArray());
        }
        dev.treadle.http.Body unmeasured = dev.treadle.http.Body.streaming(body::writeTo);
        return body.repeatable() ? wholeIfSmall(unmeasured.stream()) : unmeasured;
    }

    /** The writer runs only once. Jackson calls anything repeatable, even an iterator, which would lose its start. */
    private static dev.treadle.http.Body wholeIfSmall(InputStream content) throws IOException {
        byte[] start;
        try {
            start = content.readNBytes(WHOLE_BYTES + 1);
        } catch (IOException e) {
            content.close();
            throw ClientFailures.ofWriter(e);
        }
        return start.length <= WHOLE_BYTES
                ? dev.treadle.http.Body.of(start)
                : dev.treadle.http.Body.of(new SequenceInputStream(new ByteArrayInputStream(start), content));
    }
}
