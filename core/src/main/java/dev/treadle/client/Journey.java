package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.NotProcessedException;
import dev.treadle.internal.call.Outgoing;
import dev.treadle.internal.call.Terms;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.util.concurrent.CancellationException;

/** Takes a request from the last filter to its reply: through its host's limit, dead connections and redirects. */
final class Journey {
    static final Log LOG = new Log("dev.treadle.client");

    /** How often a request goes again to a server that turns it away and shows no sign of serving any. */
    private static final int MAX_RESENDS = 3;

    private final Call call;
    private final Conventions conventions;
    private final boolean forwarded;
    private final boolean gzip;
    private final boolean idempotent;
    private final Cancellation signal = Cancellation.current();

    private Leg leg;
    private int redirects;

    /** The request to one place, before cookies. */
    record Leg(Transport.Place place, String method, Headers headers, Body body) {
        Origin origin() {
            return place.host().origin;
        }
    }

    Journey(Call call, Request request, boolean forwarded) {
        this.call = call;
        this.conventions = call.transport.conventions;
        this.forwarded = forwarded;
        this.gzip = !forwarded && conventions.asksForGzip(request);
        this.idempotent = request.isIdempotent();
        this.leg = new Leg(
                call.transport.locate(request.target()),
                request.method(),
                conventions.complete(request.headers(), gzip),
                request.body());
    }

    Response run() throws IOException {
        try {
            return travel();
        } catch (CancellationException e) {
            throw call.explain(e); // So that filters, too, see the call's own timeout as one.
        }
    }

    private Response travel() throws IOException {
        while (true) {
            call.calling(leg.origin());
            ReplyContent content = send();
            try {
                Headers headers = Headers.wrap(content.head.headers());
                if (!forwarded && conventions.cookies != null) {
                    conventions.cookies.accept(leg.origin(), leg.place.path(), headers);
                }
                Leg next = forwarded || call.settings.maxRedirects() == 0
                        ? null
                        : Redirects.follow(call, leg, content.head.status(), headers);
                if (next == null) {
                    return reply(content, forwarded ? Forwarding.endToEnd(headers) : headers);
                }
                if (redirects++ == call.settings.maxRedirects()) {
                    throw call.failure(
                                    ClientException.Kind.UNEXPECTED,
                                    "still redirected after " + call.settings.maxRedirects()
                                            + " redirects (maxRedirects)")
                            .about(Response.of(content.head.status(), headers, Body.empty()));
                }
                content.close();
                leg = next;
            } catch (Throwable e) {
                content.close();
                throw e;
            }
        }
    }

    private ReplyContent send() throws IOException {
        Host host = leg.place.host();
        Terms.checkWanted(signal, host.waitingFor);
        Limit limit = call.settings.longLived() ? host.streams : host.calls;
        Limit.Permit free = limit.tryAcquire().orElse(null);
        Limit.Permit permit = free == null ? queueFor(limit) : free;
        try {
            return attempt(host, permit);
        } catch (Throwable e) {
            permit.fail();
            permit.close();
            throw e;
        }
    }

    /** A reply that nobody reads keeps its permit, so the client's close has to end this wait itself. */
    private Limit.Permit queueFor(Limit limit) throws IOException {
        try (CallTask waiting = new CallTask();
                Registration _ = call.transport.onClose(() -> waiting.cancel(Reason.SHUTDOWN))) {
            return waiting.call(() -> {
                try {
                    return limit.acquire();
                } catch (InterruptedException e) {
                    throw Call.interrupted(e);
                }
            });
        } catch (CancellationException e) {
            if (call.transport.isClosed()) {
                throw call.closed().unprocessed(redirects == 0);
            }
            throw e;
        }
    }

    private ReplyContent attempt(Host host, Limit.Permit permit) throws IOException {
        Outgoing request = outgoing();
        Terms terms = new Terms(signal, host.waitingFor, call.settings.readTimeout(), call.settings.longLived());
        boolean repeatable = leg.body.isRepeatable();
        boolean resendable = repeatable && (idempotent || leg.method.equals("GET"));
        boolean unprocessed = redirects == 0;
        boolean stale = false;
        long routineUntil = 0;
        for (int resends = 0; ; ) {
            Attempt attempt = null;
            try {
                if (call.transport.isClosed()) {
                    throw call.closed();
                }
                attempt = call.mode == Call.Mode.UPGRADE
                        ? host.upgrade(terms)
                        : host.attempt(terms, call.settings.version(), stale, !resendable);
                return new ReplyContent(call, host.origin, attempt, attempt.exchange(request), permit);
            } catch (IOException e) {
                boolean again;
                if (attempt != null && e instanceof NotProcessedException refusal) {
                    routineUntil = routineUntil == 0 ? Clock.plus(Clock.exact(), host.queueTimeout()) : routineUntil;
                    again = (repeatable || attempt.isBodyUntouched())
                            && (refusal.isRoutine() ? Clock.exact() < routineUntil : resends++ < MAX_RESENDS);
                } else {
                    again = attempt != null && resendable && !stale && attempt.wasStale() && isDisconnect(e);
                    unprocessed &= attempt == null;
                    stale = true;
                }
                if (!again || signal.isCancelled()) {
                    IOException failure = call.explainWire(host.origin, e);
                    throw failure instanceof ClientException known ? known.unprocessed(unprocessed) : failure;
                }
            }
        }
    }

    private static boolean isDisconnect(IOException failure) {
        return failure instanceof EOFException || failure instanceof SocketException;
    }

    private Outgoing outgoing() {
        Origin origin = leg.origin();
        Headers headers = forwarded || conventions.cookies == null
                ? leg.headers
                : conventions.cookies.addTo(leg.headers, origin, leg.place.path());
        HeaderBlock fields = headers.block();
        int named = fields.find(KnownHeader.HOST, 0);
        return new Outgoing(
                leg.method,
                origin.secure(),
                origin.authority(),
                named < 0 ? origin.authority() : fields.value(named),
                leg.place.target(),
                fields,
                leg.body);
    }

    private Response reply(ReplyContent content, Headers headers) throws IOException {
        Status status = content.head.status();
        if (status == Status.SWITCHING_PROTOCOLS) {
            return switched(content, headers);
        }
        if (content.length() == 0) {
            content.awaitEnd();
            return Response.of(status, headers, noContent(headers, content.endTrailers()));
        }
        if (forwarded && call.mode == Call.Mode.STREAMED && EventSource.isEventStream(status, headers)) {
            stayOpen(content);
        }
        boolean decodes = gzip && Gunzip.applies(headers);
        ReplyStream stream = decodes ? new Gunzip(call, content) : content;
        Body body;
        if (call.mode == Call.Mode.BUFFERED) {
            try (stream) {
                body = Body.received(stream.readWithinLimit(), content.endTrailers());
            }
        } else {
            call.hold(stream);
            body = Body.incoming(stream);
        }
        return Response.of(
                status, decodes ? headers.without("Content-Encoding").without("Content-Length") : headers, body);
    }

    /** A proxy learns only from the reply that a call is a stream, which must not hold the place of other calls. */
    private void stayOpen(ReplyContent content) throws IOException {
        if (!call.settings.longLived()) {
            content.moveTo(queueFor(leg.place.host().streams));
        }
        call.forwardsStream();
    }

    private Body noContent(Headers headers, Headers trailers) throws IOException {
        if (!leg.method.equals("HEAD") || headers.contains("Content-Length")) {
            return Body.received(new byte[0], trailers);
        }
        // A server that passes this reply on must not say that GET's has 0 bytes.
        Body unmeasured = Body.of(InputStream.nullInputStream());
        unmeasured.bytes();
        return unmeasured;
    }

    /** A {@link Response} is a final reply, so filters see a 101 as the 200 that HTTP/2 would send. */
    private Response switched(ReplyContent content, Headers headers) throws IOException {
        if (call.mode != Call.Mode.UPGRADE) {
            throw call.failure(
                    ClientException.Kind.UNEXPECTED, "the server switched protocols, which only webSocket can follow");
        }
        call.hold(content);
        call.switched(content.tunnel(), headers);
        return Response.of(Status.OK, headers, Body.of(InputStream.nullInputStream()));
    }
}
