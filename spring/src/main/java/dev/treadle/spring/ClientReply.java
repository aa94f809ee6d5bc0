package dev.treadle.spring;

import dev.treadle.http.Response;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A reply as Spring reads it. Its body streams, so it can be of any size. */
final class ClientReply implements ClientHttpResponse {
    private final Response response;
    private final HttpHeaders headers = new HttpHeaders();
    private @Nullable InputStream body;

    ClientReply(Response response) {
        this.response = response;
        response.headers().forEach(headers::add);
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
            body = response.body().stream();
        }
        return body;
    }

    @Override
    public void close() {
        response.close();
    }
}
