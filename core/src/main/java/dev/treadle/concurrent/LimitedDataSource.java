package dev.treadle.concurrent;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.logging.Logger;
import javax.sql.DataSource;

/**
 * A data source whose every open connection holds a permit of a {@link Limit}. In front of a pool of the same size, it
 * turns the pool's unbounded crowd of waiters into a bounded queue that cancelled requests leave.
 *
 * <p>A refusal is an {@link SQLTransientConnectionException} caused by the {@link LimitExceededException}, which a server
 * answers with 503 however a library has wrapped it.
 *
 * <p>The driver's own connection, from {@link Connection#unwrap}, knows nothing of the permit: close the one that this
 * data source gave.
 */
public final class LimitedDataSource implements DataSource {
    private final DataSource source;
    private final Limit limit;

    private interface Opener {
        Connection open() throws SQLException;
    }

    private LimitedDataSource(DataSource source, Limit limit) {
        this.source = Objects.requireNonNull(source);
        this.limit = Objects.requireNonNull(limit);
    }

    public static DataSource of(DataSource source, Limit limit) {
        return new LimitedDataSource(source, limit);
    }

    /** The pool's connection under one that a limited source gave, for a pool's method that knows only its own. Any other is returned as it is. */
    public static Connection pooled(Connection connection) {
        return LimitedConnection.targetOf(connection);
    }

    @Override
    public Connection getConnection() throws SQLException {
        return open(source::getConnection);
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return open(() -> source.getConnection(user, password));
    }

    private Connection open(Opener opener) throws SQLException {
        Limit.Permit permit;
        try {
            permit = limit.acquire();
        } catch (LimitExceededException | CancelledException e) {
            throw new SQLTransientConnectionException(e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SQLException("interrupted while waiting for " + limit, e);
        }
        try {
            return LimitedConnection.wrap(opener.open(), permit);
        } catch (Throwable e) {
            permit.fail();
            permit.close();
            throw e;
        }
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return type.isInstance(this) ? type.cast(this) : source.unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        return type.isInstance(this) || source.isWrapperFor(type);
    }

    @Override
    public PrintWriter getLogWriter() throws SQLException {
        return source.getLogWriter();
    }

    @Override
    public void setLogWriter(PrintWriter out) throws SQLException {
        source.setLogWriter(out);
    }

    @Override
    public int getLoginTimeout() throws SQLException {
        return source.getLoginTimeout();
    }

    @Override
    public void setLoginTimeout(int seconds) throws SQLException {
        source.setLoginTimeout(seconds);
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return source.getParentLogger();
    }

    @Override
    public String toString() {
        return source + " behind " + limit;
    }
}
