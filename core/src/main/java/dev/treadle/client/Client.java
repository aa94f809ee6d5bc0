package dev.treadle.client;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Tunnel;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.Threads;
import dev.treadle.websocket.ClientHandshake;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Calls other servers. Safe to share, and meant to be: it holds a pool of connections and a {@link Limit} for each host.
 * Its threads never keep the JVM alive.
 *
 * {@snippet :
 * try (Client client = Client.builder().baseUri("http://127.0.0.1:8080").build()) {
 *     String text = client.send(Request.get("/hello/you")).body().text();
 * }
 * }
 *
 * <p>Any status is a reply. A call ends with a {@link ClientException} if there is no whole reply, a {@link
 * dev.treadle.concurrent.LimitExceededException} if its host's queue has no room, and a {@link CancelledException} if
 * the {@linkplain dev.treadle.concurrent.Cancellation#current work that makes it} is cancelled or reaches its deadline.
 *
 * <p>A request that a server has received is <em>forwarded</em>, so {@code client::open} is a reverse proxy. Hop-by-hop
 * headers are dropped both ways, Host becomes the new server's, {@code X-Forwarded-*} name the caller, and redirects,
 * cookies and compression pass through untouched.
 */
public final class Client implements Handler, AutoCloseable {
    private final Transport transport;
    private final CallSettings settings;

    Client(Transport transport, CallSettings settings) {
        this.transport = transport;
        this.settings = settings;
    }

    public static ClientBuilder builder() {
        return new ClientBuilder();
    }

    /** Returns the reply with its body in memory, up to {@code maxBodyBytes}. There is nothing to close. */
    public Response send(Request request) throws IOException {
        return new Call(transport, settings, Call.Mode.BUFFERED).run(request);
    }

    /**
     * Returns the reply as soon as its head has arrived. It holds a connection and a permit until its body is read to the
     * end, closed, or sent on by a server.
     */
    public Response open(Request request) throws IOException {
        return WebSocketRelay.isAskedBy(request)
                ? WebSocketRelay.forward(transport, forUpgrade(), request)
                : new Call(transport, settings, Call.Mode.STREAMED).run(request);
    }

    /** {@link #send} on a virtual thread, in this thread's context. Cancelling or completing the future ends the call. */
    public CompletableFuture<Response> sendAsync(Request request) {
        Objects.requireNonNull(request);
        CompletableFuture<Response> future = new CompletableFuture<>();
        CallTask task = new CallTask();
        var _ = future.whenComplete((_, _) -> task.cancel(Reason.REQUESTED));
        TaskContext context = TaskContext.capture();
        Threads.virtual("treadle-call", () -> {
                    try {
                        future.complete(context.call(() -> task.call(() -> send(request))));
                    } catch (Throwable e) {
                        future.completeExceptionally(e);
                    } finally {
                        task.close();
                    }
                })
                .start();
        return future;
    }

    /** The same as {@link #send}. */
    @Override
    public Response handle(Request request) throws IOException {
        return send(request);
    }

    /** Opens a WebSocket to a path, or to a URI whose scheme is {@code ws}, {@code wss}, {@code http} or {@code https}. */
    public WebSocket webSocket(String target) throws IOException {
        return webSocket(Request.get(target.replaceFirst("^(?i)ws(s?)://", "http$1://")), WebSocketOptions.DEFAULTS);
    }

    /**
     * Opens a WebSocket with a GET, over HTTP/1.1. The options say what to offer.
     *
     * @throws ClientException with the {@linkplain ClientException#response reply} if the server declines
     */
    public WebSocket webSocket(Request request, WebSocketOptions options) throws IOException {
        if (request.remoteAddress().isPresent()) {
            throw new IllegalArgumentException(
                    "a request that a server received cannot open a WebSocket; make a new one");
        }
        ClientHandshake handshake = new ClientHandshake(options);
        Call call = new Call(transport, forUpgrade(), Call.Mode.UPGRADE);
        Response response = call.run(handshake.offer(request));
        Tunnel tunnel = call.tunnel();
        try {
            if (tunnel == null) {
                throw call.unexpected(response, "a WebSocket");
            }
            return handshake.open(call.switchHeaders(), tunnel, response::close);
        } catch (IOException e) {
            response.close();
            throw e instanceof ProtocolException
                    ? call.failure(ClientException.Kind.MALFORMED, String.valueOf(e.getMessage()))
                    : e;
        }
    }

    private CallSettings forUpgrade() {
        return settings.asLongLived().withVersion(Version.HTTP_1_1);
    }

    /**
     * Opens a stream of server-sent events, with any method.
     *
     * @throws ClientException with the {@linkplain ClientException#response reply} if that is not an event stream
     */
    public EventSource events(Request request) throws IOException {
        return EventSource.open(transport, settings.asLongLived(), request);
    }

    /** This client with another {@link ClientBuilder#timeout}. Like every such view, it shares the pools. */
    public Client withTimeout(Duration timeout) {
        return new Client(transport, settings.withTimeout(Settings.orNever("timeout", timeout)));
    }

    /** This client with another {@link ClientBuilder#readTimeout}. */
    public Client withReadTimeout(Duration timeout) {
        return new Client(transport, settings.withReadTimeout(Settings.orNever("readTimeout", timeout)));
    }

    /** This client with another {@link ClientBuilder#version}. */
    public Client withVersion(Version version) {
        return new Client(transport, settings.withVersion(version));
    }

    /** This client with another {@link ClientBuilder#maxRedirects}. */
    public Client withMaxRedirects(int count) {
        return new Client(transport, settings.withMaxRedirects(Settings.atLeast("maxRedirects", count, 0)));
    }

    /** This client with one more filter, outside those that it has. */
    public Client withFilter(Filter filter) {
        List<Filter> filters = new ArrayList<>(settings.filters());
        filters.addFirst(filter);
        return new Client(transport, settings.withFilters(filters));
    }

    /**
     * This client, for replies that stay open. Its calls count against {@code maxStreamsPerHost} and not {@code
     * maxCallsPerHost}, its timeouts end with the reply's head, and the end of a reply ends its request's body.
     */
    public Client longLived() {
        return new Client(transport, settings.asLongLived());
    }

    public Optional<URI> baseUri() {
        return transport.baseUri();
    }

    /**
     * The connections that a client has to one host.
     *
     * @param idle how many of them are HTTP/1.1 connections that no call is using
     */
    public record Pool(String origin, int connections, int idle) {}

    /** The pools of the hosts that are in use, as they are now. */
    public List<Pool> pools() {
        return transport.pools();
    }

    /** The limits of the hosts that are in use, each named after its host. */
    public List<Limit> limits() {
        return transport.limits();
    }

    /** Closes every connection at once, for this client and its views. Calls that are under way fail. */
    @Override
    public void close() {
        transport.close();
    }
}
