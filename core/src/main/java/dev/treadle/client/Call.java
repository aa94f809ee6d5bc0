package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** One call, from its first filter to the end of its reply's body. */
final class Call {
    enum Mode {
        BUFFERED,
        STREAMED,
        /** Streamed, and a 101 brings a tunnel. */
        UPGRADE
    }

    final Transport transport;
    final CallSettings settings;
    final Mode mode;

    /** Only for a timeout. Without one, a call waits on its caller's signal. */
    private @Nullable CallTask task;

    private Cancellation signal = Cancellation.current();

    /** The host that is being called, for messages. */
    private volatile Object origin = "a call";

    // Guarded by this, since a filter may call on from several threads.
    private @Nullable List<AutoCloseable> held;
    private boolean ended;

    private volatile boolean forwardsStream;
    private @Nullable Tunnel tunnel;
    private Headers switchHeaders = Headers.EMPTY;

    Call(Transport transport, CallSettings settings, Mode mode) {
        this.transport = transport;
        this.settings = settings;
        this.mode = mode;
    }

    Response run(Request request) throws IOException {
        try {
            holdBody(request);
            return handOver(settings.timeout() == Clock.NEVER ? start(request) : startTimed(request));
        } catch (IOException | CancellationException e) {
            end();
            throw explain(e);
        } catch (Throwable e) {
            end();
            throw e;
        }
    }

    /** Ends the call, or leaves that to the end of the reply's body. */
    private Response handOver(Response response) throws IOException {
        if (response.body().isRepeatable()) {
            end();
            return response;
        }
        if (task != null && (settings.longLived() || forwardsStream)) {
            task.endTimeout();
        }
        // In this order, since a cancellation closes the body, which can then no longer be opened.
        Body body = OpenBody.outermost(this, response.body());
        hold(response.body());
        hold(signal.onCancel(this::end));
        if (mode == Mode.BUFFERED) {
            body.bytes(); // A filter has made it a stream.
        }
        return response.withBody(body);
    }

    private void holdBody(Request request) {
        if (!request.body().isRepeatable()) {
            hold(request.body());
        }
    }

    private Response startTimed(Request request) throws IOException {
        CallTask timed = new CallTask();
        task = timed;
        signal = timed.cancellation();
        hold(timed);
        timed.expireAfter(settings.timeout());
        return timed.call(() -> start(request));
    }

    private Response start(Request request) throws IOException {
        boolean forwarded = request.remoteAddress().isPresent();
        Request sent = forwarded ? Forwarding.request(request) : request;
        Response response =
                proceed(0, forwarded && mode == Mode.UPGRADE ? WebSocketRelay.offer(sent) : sent, forwarded);
        if (forwardsStream) {
            request.markLongLived();
        }
        return response;
    }

    private Response proceed(int index, Request request, boolean forwarded) throws IOException {
        if (index == settings.filters().size()) {
            return new Journey(this, request, forwarded).run();
        }
        FilterScope scope = new FilterScope(Cancellation.current());
        try {
            Response response = settings.filters().get(index).filter(request.withContext(scope), next -> {
                holdBody(next);
                return proceed(index + 1, next, forwarded);
            });
            return scope.endWith(this, Objects.requireNonNull(response, "a filter returned null"));
        } catch (IOException | RuntimeException | Error e) {
            scope.fail(e);
            throw e;
        } catch (InterruptedException e) {
            scope.fail(e);
            throw interrupted(e);
        } catch (Exception e) {
            scope.fail(e);
            throw new IOException("a client's filter failed", e);
        }
    }

    static InterruptedIOException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        InterruptedIOException interrupted = new InterruptedIOException("interrupted during a call");
        interrupted.initCause(cause);
        return interrupted;
    }

    /** The reply is an event stream for a server to pass on. */
    void forwardsStream() {
        forwardsStream = true;
    }

    void calling(Origin host) {
        origin = host;
    }

    /** Closes something when the call ends, or now if it has. */
    void hold(AutoCloseable resource) {
        synchronized (this) {
            if (!ended) {
                held = held == null ? new ArrayList<>(4) : held;
                held.add(resource);
                return;
            }
        }
        release(resource);
    }

    /** Frees all that the call holds, replies that a filter has dropped included. */
    void end() {
        List<AutoCloseable> taken;
        synchronized (this) {
            ended = true;
            taken = held;
            held = null;
        }
        if (taken != null) {
            taken.reversed().forEach(Call::release);
        }
    }

    synchronized boolean hasEnded() {
        return ended;
    }

    private static void release(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception e) {
            Journey.LOG.fault("closing part of a call failed", e);
        }
    }

    /**
     * What the caller sees of a failure. However a wait reports that it was ended, the cause is what ended it.
     *
     * @throws CancellationException if that was the caller's own cancellation
     */
    IOException explain(Exception failure) {
        if (task != null && task.hasExpired()) {
            return timedOut();
        }
        signal.throwIfCancelled();
        if (!(failure instanceof IOException io)) {
            throw (RuntimeException) failure;
        }
        return io instanceof ClientException && transport.isClosed() ? closed() : io;
    }

    /** {@link #explain} for a failure of the wire. An interrupt stays what it is. */
    IOException explainWire(Origin host, IOException failure) {
        return explain(
                failure.getClass() == InterruptedIOException.class ? failure : ClientException.of(host, failure));
    }

    /** The timeout or the cancellation that has ended the call, if one has. */
    @Nullable
    Exception cutOff() {
        return task != null && task.hasExpired()
                ? timedOut()
                : signal.reason().map(CancelledException::new).orElse(null);
    }

    private ClientException timedOut() {
        return failure(
                ClientException.Kind.TIMEOUT,
                "no whole reply after " + Clock.describe(settings.timeout()) + " (timeout)");
    }

    ClientException closed() {
        return failure(
                ClientException.Kind.CLOSED, transport.isClosed() ? "the client is closed" : "the reply is closed");
    }

    ClientException failure(ClientException.Kind kind, String problem) {
        return new ClientException(kind, origin, problem, null);
    }

    ClientException unexpected(Response response, String wanted) {
        String type = response.header("Content-Type")
                .map(value -> " of type " + Log.quote(value))
                .orElse("");
        return failure(ClientException.Kind.UNEXPECTED, "the reply is " + response.status() + type + ", not " + wanted)
                .about(response.withBody(Body.empty()));
    }

    void switched(Tunnel opened, Headers headers) {
        tunnel = opened;
        switchHeaders = headers;
    }

    @Nullable
    Tunnel tunnel() {
        return tunnel;
    }

    /** The headers of the 101. */
    Headers switchHeaders() {
        return switchHeaders;
    }
}
