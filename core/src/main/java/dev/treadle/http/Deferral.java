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
 * @param origin the route that returned it, once a router has said
 */
record Deferral(
        Exchange.Responder responder,
        List<String> replaced,
        @Nullable Origin origin) {
    /** The request as a route saw it, and that route's exception mappers. */
    record Origin(Request request, FilterChain chain) {}

    static Deferral of(Exchange.Responder responder) {
        return new Deferral(Objects.requireNonNull(responder), List.of(), null);
    }

    Deferral replacing(String name) {
        List<String> names = new ArrayList<>(replaced);
        names.add(name);
        return new Deferral(responder, names, origin);
    }

    Deferral answering(Request request, FilterChain chain) {
        return origin == null ? new Deferral(responder, replaced, new Origin(request, chain)) : this;
    }

    Deferral inside(Response.BodyWrapper wrapper) {
        Exchange.Responder wrapped = exchange -> wrapper.around(() -> {
            responder.respond(exchange);
            return null;
        });
        return new Deferral(wrapped, replaced, origin);
    }

    /** Returns the failure that it answered with an error reply, if any. */
    @Nullable
    Throwable run(Exchange exchange, Headers added) throws Exception {
        Request request = origin == null ? exchange.request() : origin.request;
        Exchange merging = new Merging(exchange, request, origin == null ? null : origin.chain, replaced, added);
        try {
            responder.respond(merging);
            return null;
        } catch (Throwable failure) {
            if (exchange.isStarted() || ErrorReplies.isAbandoned(request, failure)) {
                throw failure;
            }
            merging.send(merging.errorReply(failure));
            return failure;
        }
    }

    private record Merging(
            Exchange exchange, Request request, @Nullable FilterChain chain, List<String> replaced, Headers added)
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
            if (!response.isDeferred()) {
                exchange.send(response.withHeaders(merge(response.headers())));
                return;
            }
            try {
                response.respondTo(this);
            } catch (IOException | RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new IOException(e);
            }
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
        public Tunnel upgrade(String protocol, Headers headers) throws IOException {
            return exchange.upgrade(protocol, merge(headers));
        }

        @Override
        public boolean hold(long bytes) {
            return exchange.hold(bytes);
        }

        @Override
        public Response errorReply(Throwable failure) {
            Lifecycle lifecycle = request.lifecycle();
            if (lifecycle != null) {
                lifecycle.noteFailure(failure);
            }
            return chain == null ? exchange.errorReply(failure) : chain.replyTo(request, failure);
        }

        @Override
        public void abort() {
            exchange.abort();
        }

        @Override
        public boolean isStarted() {
            return exchange.isStarted();
        }
    }
}
