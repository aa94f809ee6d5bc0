package dev.treadle.microprofile;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Closes what a request took outside a transaction and left open, since a few such requests would empty the pool. */
final class OpenConnections {
    private final Map<RequestBeans, List<Connection>> byRequest = new ConcurrentHashMap<>();

    void track(Connection connection) {
        RequestBeans request = RequestBeans.current();
        if (request == null) {
            return;
        }
        List<Connection> taken = byRequest.computeIfAbsent(request, _ -> {
            request.atEnd(
                    () -> Objects.requireNonNull(byRequest.remove(request)).forEach(OpenConnections::reclaim));
            return new CopyOnWriteArrayList<>();
        });
        taken.removeIf(OpenConnections::isClosed);
        taken.add(connection);
    }

    private static boolean isClosed(Connection connection) {
        try {
            return connection.isClosed();
        } catch (SQLException _) {
            return false;
        }
    }

    private static void reclaim(Connection connection) {
        if (isClosed(connection)) {
            return;
        }
        MicroProfile.LOG.log(System.Logger.Level.WARNING, "a request left a connection open, which is now closed");
        try (connection) {
            // The pool would commit it, by turning auto-commit back on.
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
        } catch (SQLException e) {
            MicroProfile.LOG.log(System.Logger.Level.WARNING, "a connection cannot be closed", e);
        }
    }
}
