package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.treadle.concurrent.LimitExceededException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

class DataSourceLimitsTest {
    private static final String KEY = "treadle.limits.data-sources.";

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TreadleLimitsAutoConfiguration.class));
    private final ApplicationContextRunner boots = runner.withConfiguration(
                    AutoConfigurations.of(DataSourceAutoConfiguration.class))
            .withPropertyValues("spring.datasource.hikari.maximum-pool-size=2", KEY + "data-source.queue=0");

    private static HikariDataSource pool(int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:h2:mem:");
        pool.setMaximumPoolSize(size);
        return pool;
    }

    /** How many threads get a connection before one is refused. */
    private static int room(DataSource source) throws Exception {
        List<Connection> open = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            while (open.size() < 20) {
                open.add(threads.submit(() -> {
                            Connection connection = source.getConnection();
                            connection.createStatement().close();
                            return connection;
                        })
                        .get());
            }
        } catch (ExecutionException e) {
            assertThat(e).hasRootCauseInstanceOf(LimitExceededException.class);
        }
        for (Connection connection : open) {
            connection.close();
        }
        return open.size();
    }

    @Test
    void aPoolKeepsItsClassAndItsLimitFollowsItsSize() {
        boots.run(context -> {
            HikariDataSource pool = context.getBean(HikariDataSource.class);
            assertThat(room(pool)).isEqualTo(2);
            pool.getHikariConfigMXBean().setMaximumPoolSize(4);
            assertThat(room(pool)).isEqualTo(4);
            pool.setMaximumPoolSize(1);
            assertThat(room(pool)).isEqualTo(1);
        });
    }

    @Test
    void anEvictedConnectionIsClosedAndGivesUpItsPlace() {
        boots.run(context -> {
            HikariDataSource pool = context.getBean(HikariDataSource.class);
            Connection connection = pool.getConnection();
            Connection physical = connection.unwrap(org.h2.jdbc.JdbcConnection.class);
            pool.evictConnection(connection);
            org.awaitility.Awaitility.await().until(physical::isClosed);
            assertThat(room(pool)).isEqualTo(2);
        });
    }

    @Test
    void aMigrationToolCanUnwrapAndCopyAPool() {
        boots.run(context -> {
            HikariDataSource pool = context.getBean(HikariDataSource.class);
            assertThat(DataSourceBuilder.derivedFrom(pool)
                            .type(SimpleDriverDataSource.class)
                            .build()
                            .getUrl())
                    .isEqualTo(pool.getJdbcUrl());
            assertThat(pool.unwrap(HikariDataSource.class).getMaximumPoolSize()).isEqualTo(2);
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.unwrap(org.h2.jdbc.JdbcConnection.class).isClosed())
                        .isFalse();
            }
        });
    }

    @Test
    void bootsLazyProxyGoesAroundTheLimit() {
        boots.withPropertyValues("spring.datasource.connection-fetch=lazy")
                .run(context -> assertThat(room(context.getBean(LazyConnectionDataSourceProxy.class)))
                        .isEqualTo(2));
    }

    @Test
    void aPoolThatIsHiddenInAWrapperHasALimit() {
        try (HikariDataSource hidden = pool(3)) {
            runner.withBean("lazy", DataSource.class, () -> new LazyConnectionDataSourceProxy(hidden))
                    .withPropertyValues(KEY + "lazy.queue=0")
                    .run(context ->
                            assertThat(room(context.getBean(DataSource.class))).isEqualTo(3));
        }
    }

    static class Wrapped {
        @Bean
        HikariDataSource inner() {
            return pool(2);
        }

        @Bean
        DataSource alias(@Qualifier("inner") DataSource inner) {
            return inner;
        }

        @Bean
        TransactionAwareDataSourceProxy aware(@Qualifier("inner") DataSource inner) {
            return new TransactionAwareDataSourceProxy(inner);
        }
    }

    @Test
    void aPoolStaysOneObjectUnderEveryNameSinceTransactionsAreBoundToIt() {
        runner.withUserConfiguration(Wrapped.class)
                .run(context -> assertThat(context.getBean("inner"))
                        .isSameAs(context.getBean("alias"))
                        .isSameAs(context.getBean(TransactionAwareDataSourceProxy.class)
                                .getTargetDataSource()));
    }

    @Test
    void eachDataSourceHasItsOwnSettings() {
        runner.withBean("ordersDataSource", HikariDataSource.class, () -> pool(5))
                .withBean("plain", DataSource.class, () -> new DriverManagerDataSource("jdbc:h2:mem:"))
                .withBean("free", HikariDataSource.class, () -> pool(1))
                .withPropertyValues(
                        KEY + "orders-data-source.concurrency=3",
                        KEY + "orders-data-source.max-wait=10ms",
                        KEY + "plain.concurrency=4",
                        KEY + "plain.queue=0",
                        KEY + "free.enabled=false")
                .run(context -> {
                    assertThat(room(context.getBean("ordersDataSource", DataSource.class)))
                            .isEqualTo(3);
                    assertThat(room(context.getBean("plain", DataSource.class))).isEqualTo(4);
                    assertThat(context.getBean("free")).isExactlyInstanceOf(HikariDataSource.class);
                });
    }

    @Test
    void aSingleSharedConnectionStaysOpen() {
        runner.withBean(SingleConnectionDataSource.class, () -> new SingleConnectionDataSource("jdbc:h2:mem:", false))
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                    jdbc.execute("create table kept(id int)");
                    assertThat(jdbc.queryForObject("select count(*) from kept", Integer.class))
                            .isZero();
                });
    }

    @Test
    void aNestedTransactionDoesNotQueueBehindThoseThatWaitForItsOuterOne() {
        boots.withPropertyValues(KEY + "data-source.concurrency=1").run(context -> {
            DataSource source = context.getBean(DataSource.class);
            TransactionTemplate fresh = new TransactionTemplate(new JdbcTransactionManager(source));
            fresh.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            fresh.executeWithoutResult(
                    _ -> fresh.executeWithoutResult(_ -> new JdbcTemplate(source).execute("select 1")));

            // Once it has closed both, this thread queues like any other.
            FutureTask<Connection> other = new FutureTask<>(source::getConnection);
            Thread.startVirtualThread(other);
            try (Connection _ = other.get()) {
                assertThatThrownBy(source::getConnection).hasCauseInstanceOf(LimitExceededException.class);
            }
        });
    }

    @Test
    void aSettingThatWouldProtectNothingStopsTheStart() {
        boots.withPropertyValues(KEY + "oders.queue=1")
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("oders", "[dataSource]"));
        runner.withPropertyValues(
                        "treadle.limits.paths.reports.patterns=reports", "treadle.limits.paths.reports.concurrency=1")
                .run(context -> assertThat(context).getFailure().rootCause().hasMessageContaining("slash"));
    }
}
