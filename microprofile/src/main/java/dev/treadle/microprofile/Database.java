package dev.treadle.microprofile;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitedDataSource;
import dev.treadle.config.Configuration;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.AgroalConnectionPoolConfiguration;
import io.agroal.api.configuration.supplier.AgroalConnectionFactoryConfigurationSupplier;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.agroal.narayana.NarayanaTransactionIntegration;
import jakarta.enterprise.context.Dependent;
import java.net.URL;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import javax.sql.DataSource;
import org.jboss.weld.environment.se.ContainerLifecycleObserver;
import org.jboss.weld.environment.se.Weld;

/** The pooled data source. Its connections join their thread's transaction, and a limit queues those who want one. */
final class Database implements Part {
    static final String URL = "datasource.url";

    private static final int CONNECTIONS = 20;

    private final Limit limit;
    private final AgroalDataSource pool;
    private final DataSource source;

    Database(Configuration config) {
        limit = config.limit("datasource", defaults -> defaults.concurrency(CONNECTIONS));
        try {
            pool = AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                    .connectionPoolConfiguration(settings -> settings.maxSize(limit.concurrency())
                            .acquisitionTimeout(Duration.ofSeconds(10))
                            .connectionValidator(
                                    AgroalConnectionPoolConfiguration.ConnectionValidator.defaultValidator())
                            .idleValidationTimeout(Duration.ofMillis(500))
                            // Class 08 is a lost connection, as after an interrupt, which closes a driver's socket.
                            .exceptionSorter(
                                    e -> String.valueOf(e.getSQLState()).startsWith("08"))
                            .transactionIntegration(
                                    new NarayanaTransactionIntegration(Transactions.manager(), Transactions.registry()))
                            .connectionFactoryConfiguration(factory -> logIn(factory, config))));
        } catch (SQLException | RuntimeException e) {
            throw unreachable(e);
        }
        // Hibernate would hide the cause behind advice about dialects.
        try {
            pool.getConnection().close();
        } catch (SQLException | RuntimeException e) {
            pool.close();
            throw unreachable(e);
        }
        OpenConnections open = new OpenConnections();
        DataSource alone = LimitedDataSource.of(pool, limit);
        source = Proxies.of(DataSource.class, (_, method, arguments) -> {
            boolean enlisted = method.getName().equals("getConnection") && Transactions.isPresent();
            if (enlisted) {
                admitTransaction();
            }
            Object result = Proxies.call(enlisted ? pool : alone, method, arguments);
            if (!enlisted && result instanceof Connection connection) {
                open.track(connection);
            }
            return result;
        });
    }

    /** It leaves the URL out, which may hold a password. */
    private static IllegalStateException unreachable(Exception failure) {
        Throwable cause = Objects.requireNonNullElse(Failures.cause(failure, SQLException.class), failure);
        return new IllegalStateException(URL + ": cannot connect: " + cause.getMessage(), failure);
    }

    private static AgroalConnectionFactoryConfigurationSupplier logIn(
            AgroalConnectionFactoryConfigurationSupplier factory, Configuration config) {
        config.value("datasource.user").map(NamePrincipal::new).ifPresent(factory::principal);
        config.value("datasource.password").map(SimplePassword::new).ifPresent(factory::credential);
        return factory.jdbcUrl(config.value(URL).orElseThrow());
    }

    /** A transaction keeps its connection however often that is closed, so it keeps one permit too. */
    private void admitTransaction() throws SQLException {
        if (Transactions.registry().getResource(limit) == null) {
            try {
                Limit.Permit permit = limit.acquire();
                Transactions.attach(limit, permit, permit::close);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new SQLException("interrupted while waiting for a connection", e);
            }
        }
    }

    DataSource source() {
        return source;
    }

    @Override
    public void addTo(Weld cdi) {
        cdi.addContainerLifecycleObserver(ContainerLifecycleObserver.afterBeanDiscovery(event ->
                event.addBean().types(DataSource.class).scope(Dependent.class).createWith(_ -> source)));
    }

    @Override
    public void close() {
        pool.close();
    }
}
