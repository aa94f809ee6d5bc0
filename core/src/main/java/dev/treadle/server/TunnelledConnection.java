package dev.treadle.server;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.Task;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.exchange.ConnectionTunnel;
import dev.treadle.internal.exchange.Linger;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.Connection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** A connection that a {@link Protocol} has taken. Its handler's thread keeps the reader's role to the end. */
final class TunnelledConnection extends Task implements Connection.Protocol, OpenConnections.Member {
    private static final Log LOG = new Log("dev.treadle.server");

    private final Service service;
    private final Connection connection;
    private final long startedAt = Clock.coarse();

    private TunnelledConnection(Service service, Connection connection) {
        super(null, new Cancellation());
        this.service = service;
        this.connection = connection;
    }

    /** Takes over a connection, and runs the handler on this thread. */
    static void takeOver(
            Service service, Connection connection, OpenConnections.Member previous, Tunnel.Handler handler) {
        TunnelledConnection successor = new TunnelledConnection(service, connection);
        service.connections().replace(previous, successor);
        connection.attach(successor);
        if (connection.inbox().hasEnded()) {
            successor.inputEnded();
        }
        if (service.connections().isStopping()) {
            successor.stop();
        }
        successor.runAsRoot(() -> successor.serve(handler));
    }

    private void serve(Tunnel.Handler handler) {
        ConnectionTunnel tunnel = new ConnectionTunnel(
                connection, cancellation(), service.settings().idleTimeout());
        try {
            try (var _ = service.bounds().streams().acquire()) {
                handler.run(tunnel);
            }
            Thread.interrupted();
            tunnel.finish();
            Linger.on(connection, service);
        } catch (Throwable e) {
            report(e);
            connection.abort();
            tunnel.reclaim();
        } finally {
            service.connections().close(this, connection);
        }
    }

    private void report(Throwable thrown) {
        Throwable failure =
                thrown instanceof UncheckedIOException wrapper ? Objects.requireNonNull(wrapper.getCause()) : thrown;
        if (failure instanceof LimitExceededException || failure instanceof SocketTimeoutException) {
            Refusals.logClose(connection.remoteAddress(), String.valueOf(failure.getMessage()));
        } else if (!(failure instanceof IOException && connection.inbox().hasEnded())
                && !(failure instanceof CancellationException && cancellation().isCancelled())) {
            LOG.fault("a protocol's handler failed for " + connection.remoteAddress(), thrown);
        }
    }

    @Override
    protected String description() {
        return "a protocol other than HTTP";
    }

    @Override
    protected long startedAt() {
        return startedAt;
    }

    @Override
    protected void startHooks(Runnable hooks) {
        service.threads().startAside(hooks);
    }

    @Override
    public void readable() {}

    @Override
    public void inputEnded() {
        startHooks(() -> cancellation().cancel(Reason.DISCONNECT));
    }

    @Override
    public void sweep(long now) {}

    @Override
    public long idleSince() {
        return Clock.NEVER;
    }

    @Override
    public void forEachExchange(Consumer<Task> action) {
        action.accept(this);
    }

    @Override
    public void evict() {}

    @Override
    public void stop() {
        cancel(Reason.SHUTDOWN);
        Alarm.at(Clock.exact() + OpenConnections.UNWIND_NANOS, () -> {
            connection.abort(); // The handler has not returned, so what it wrote may not be all.
            service.connections().close(this, connection);
        });
    }

    @Override
    public void cancel() {}

    @Override
    public void abort() {
        connection.abort();
    }
}
