package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import javax.sql.DataSource;
import org.h2.jdbc.JdbcConnection;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;

class LimitedDataSourceTest {
    private final Limit limit =
            Limit.builder("db").concurrency(1).queue(1).maxWait(LONG).build();
    private final JdbcDataSource h2 = new JdbcDataSource();
    private final DataSource source = LimitedDataSource.of(h2, limit);

    private interface Road {
        void close(Connection connection) throws SQLException;
    }

    LimitedDataSourceTest() {
        h2.setURL("jdbc:h2:mem:");
    }

    @Test
    void everyRoadToACloseReturnsThePermitOnce() throws Exception {
        List<Road> roads = List.of(
                Connection::close,
                connection -> connection.abort(Runnable::run),
                connection -> connection.unwrap(Connection.class).close(),
                connection -> connection.createStatement().getConnection().close(),
                connection ->
                        connection.prepareStatement("select 1").getConnection().close(),
                connection -> connection.prepareCall("call 1").getConnection().close(),
                connection -> connection.getMetaData().getConnection().close(),
                connection -> connection
                        .createStatement()
                        .executeQuery("select 1")
                        .getStatement()
                        .getConnection()
                        .close(),
                connection -> {
                    connection.unwrap(JdbcConnection.class).close();
                    assertThat(connection.isClosed()).isTrue();
                });
        for (Road road : roads) {
            try (Connection connection = source.getConnection()) {
                assertThat(limit.running()).isOne();
                road.close(connection);
                assertThat(limit.running())
                        .as("after road %d", roads.indexOf(road))
                        .isZero();
            }
            assertThat(limit.running()).isZero();
        }
    }

    @Test
    void keepsThePermitThroughQueriesErrorsAndTheCloseOfAStatement() throws Exception {
        try (Connection connection = source.getConnection("", "")) {
            try (PreparedStatement statement = connection.prepareStatement("select 42");
                    ResultSet rows = statement.executeQuery()) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getInt(1)).isEqualTo(42);
                assertThat(rows.getStatement()).isSameAs(statement);
                assertThat(statement.getConnection()).isEqualTo(connection);
            }
            assertThatThrownBy(() -> connection.prepareStatement("nonsense")).isInstanceOf(SQLException.class);
            assertThat(connection.isClosed()).isFalse();
            assertThat(limit.running()).isOne();
        }
    }

    @Test
    void aCloseThatFailsReturnsThePermitButAnAbortThatFailsDoesNot() throws Exception {
        Connection broken = (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (_, method, _) -> {
                    throw new SQLException(method.getName());
                });
        Connection connection = LimitedConnection.wrap(broken, limit.acquire());

        assertThatThrownBy(() -> connection.abort(null)).hasMessage("abort");
        assertThat(limit.running()).isOne();
        assertThatThrownBy(connection::close).hasMessage("close");
        assertThat(limit.running()).isZero();
    }

    @Test
    void aFailureToConnectReturnsThePermit() {
        h2.setURL("jdbc:h2:mem:absent;IFEXISTS=TRUE");
        assertThatThrownBy(source::getConnection).isInstanceOf(SQLException.class);
        assertThat(limit.running()).isZero();
    }

    @Test
    void aRefusalACancellationAndAnInterruptAreSqlExceptionsWithTheirCause() throws Exception {
        try (Connection _ = source.getConnection()) {
            Call<Connection> cancelled =
                    Call.<Connection>start(source::getConnection).waitingFor("limit 'db'");
            assertThatThrownBy(source::getConnection)
                    .isInstanceOf(SQLTransientConnectionException.class)
                    .hasCauseInstanceOf(LimitExceededException.class);

            cancelled.cancel();
            assertThat(cancelled.failure())
                    .isInstanceOf(SQLException.class)
                    .hasCauseInstanceOf(CancelledException.class);

            Thread.currentThread().interrupt();
            assertThatThrownBy(source::getConnection).hasCauseInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(limit.running()).isZero();
    }

    @Test
    void unwrapsToItselfBeforeTheDriver() throws Exception {
        assertThat(source.unwrap(DataSource.class)).isSameAs(source);
        assertThat(source.unwrap(JdbcDataSource.class)).isSameAs(h2);
    }
}
