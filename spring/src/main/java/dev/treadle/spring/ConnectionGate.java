package dev.treadle.spring;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitedDataSource;
import dev.treadle.http.Request;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Takes a data source's {@code getConnection} through a limit, whose bound follows a size that can change. */
final class ConnectionGate implements MethodInterceptor {
    private final DataSource limited;
    private final Limit limit;
    private final IntSupplier size;

    /** Null if the queue has a fixed size. */
    private final @Nullable QueueBound queue;

    @SuppressWarnings("ThreadLocalUsage") // One for each data source.
    private final ThreadLocal<WeakReference<Connection>> latest = new ThreadLocal<>();

    ConnectionGate(DataSource source, Limit limit, IntSupplier size, @Nullable QueueBound queue) {
        this.limited = LimitedDataSource.of(source, limit);
        this.limit = limit;
        this.size = size;
        this.queue = queue;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        var arguments = call.getArguments();
        if (call.getMethod().getName().equals("evictConnection") && arguments[0] instanceof Connection evicted) {
            // Hikari ignores a connection that is not its own, and needs no close after an eviction.
            try (evicted) {
                arguments[0] = LimitedDataSource.pooled(evicted);
                return call.proceed();
            }
        }
        if (!call.getMethod().getName().equals("getConnection")
                || (arguments.length != 0 && arguments.length != 2)
                || holdsOne()
                || Request.current().filter(ProbeLane::carries).isPresent()) {
            return call.proceed();
        }
        int wanted = size.getAsInt();
        if (limit.concurrency() != wanted) {
            limit.resize(wanted);
        }
        Connection connection = arguments.length == 0
                ? limited.getConnection()
                : limited.getConnection((String) arguments[0], (String) arguments[1]);
        latest.set(new WeakReference<>(connection));
        int room = queue == null ? limit.queue() : queue.admitted(System.nanoTime(), limit.waiting());
        if (room != limit.queue()) {
            limit.resize(limit.concurrency(), room);
        }
        return connection;
    }

    /**
     * A second connection, as for REQUIRES_NEW, skips the queue. At its end, each such thread would keep its first one idle for the
     * whole wait, until they had all of them and nothing moved.
     */
    private boolean holdsOne() throws SQLException {
        WeakReference<Connection> reference = latest.get();
        Connection connection = reference == null ? null : reference.get();
        return connection != null && !connection.isClosed();
    }
}
