package dev.treadle.microprofile;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import jakarta.ws.rs.ProcessingException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.glassfish.jersey.client.ClientProperties;
import org.glassfish.jersey.client.ClientRequest;
import org.glassfish.jersey.client.ClientResponse;
import org.glassfish.jersey.client.spi.AsyncConnectorCallback;
import org.glassfish.jersey.client.spi.Connector;
import org.glassfish.jersey.message.internal.Statuses;

/** Makes Jersey's calls. A reply is read whole, so one that is never closed holds no connection; only events stream. */
record ClientConnector(Client client, Registration end) implements Connector {
    @Override
    public ClientResponse apply(ClientRequest call) {
        try {
            Request request = request(call);
            Client view = view(call);
            boolean events = call.getAcceptableMediaTypes().stream().anyMatch(Reply::isEventStream);
            Response reply = events ? view.longLived().open(request) : view.send(request);
            ClientResponse response =
                    new ClientResponse(Statuses.from(reply.status().code()), call);
            reply.headers().forEach(response.getHeaders()::add);
            response.setEntityStream(reply.body().stream());
            return response;
        } catch (IOException e) {
            throw new ProcessingException(e);
        }
    }

    /** The entity comes first, since its writers can add headers. */
    private static Request request(ClientRequest call) throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        if (call.hasEntity()) {
            call.setStreamProvider(_ -> content);
            call.writeEntity();
        }
        Headers.Builder headers = Headers.builder();
        call.getStringHeaders().forEach((name, values) -> values.forEach(value -> headers.add(name, value)));
        return Request.of(call.getMethod(), call.getUri().toASCIIString())
                .withHeaders(headers.build())
                .withBody(Body.of(content.toByteArray()));
    }

    private Client view(ClientRequest call) {
        int readMillis = call.resolveProperty(ClientProperties.READ_TIMEOUT, 0);
        Client timed = readMillis > 0 ? client.withReadTimeout(Duration.ofMillis(readMillis)) : client;
        return call.resolveProperty(ClientProperties.FOLLOW_REDIRECTS, true) ? timed : timed.withMaxRedirects(0);
    }

    /** Jersey calls this on a thread of its own executor. */
    @Override
    public Future<?> apply(ClientRequest call, AsyncConnectorCallback callback) {
        try {
            callback.response(apply(call));
        } catch (RuntimeException e) {
            callback.failure(e);
        }
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public String getName() {
        return "Treadle";
    }

    @Override
    public void close() {
        end.close();
    }
}
