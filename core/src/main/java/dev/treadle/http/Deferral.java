package dev.treadle.http;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A deferred reply, with what the filters did to it on its way out.
 *
 * @param replaced names of the headers that a filter set or removed, which the responder's must give way to
 * @param request the request as its route saw it, once a router has said
 */
record Deferral(
        Exchange.Responder responder,
        List<String> replaced,
        @Nullable Request request) {
    static Deferral of(Exchange.Responder responder) {
        return new Deferral(Objects.requireNonNull(responder), List.of(), null);
    }

    Deferral replacing(String name) {
        List<String> names = new ArrayList<>(replaced);
        names.add(name);
        return new Deferral(responder, names, request);
    }

    Deferral answering(Request routed) {
        return request == null ? new Deferral(responder, replaced, routed) : this;
    }

    Deferral inside(Response.BodyWrapper wrapper) {
        Exchange.Responder wrapped = exchange -> wrapper.around(() -> {
            responder.respond(exchange);
            return null;
        });
        return new Deferral(wrapped, replaced, request);
    }

    void run(Exchange exchange, Headers added) throws Exception {
        responder.respond(new Merging(exchange, request == null ? exchange.request() : request, replaced, added));
    }

    private record Merging(Exchange exchange, Request request, List<String> replaced, Headers added)
            implements Exchange {
        private Headers merge(Headers own) {
            Headers kept = own;
            for (String name : replaced) {
                kept = kept.without(name);
            }
            return added.isEmpty()
                    ? kept
                    : Headers.builder().addAll(kept).addAll(added).build();
        }

        @Override
        public void inform(Status status, Headers headers) throws IOException {
            exchange.inform(status, headers);
        }

        @Override
        public void send(Response response) throws IOException {
            if (response.isDeferred()) {
                throw new IllegalArgumentException("an exchange cannot send a deferred reply");
            }
            exchange.send(response.withHeaders(merge(response.headers())));
        }

        @Override
        public OutputStream start(Status status, Headers headers) throws IOException {
            return exchange.start(Response.checkFinal(status), merge(headers));
        }

        @Override
        public void end(Headers trailers) throws IOException {
            exchange.end(trailers);
        }

        @Override
        public boolean isStarted() {
            return exchange.isStarted();
        }
    }
}
