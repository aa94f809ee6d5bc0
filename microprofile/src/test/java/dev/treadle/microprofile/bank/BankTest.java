package dev.treadle.microprofile.bank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.microprofile.Running;
import jakarta.persistence.TransactionRequiredException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.UserTransaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Persistence and transactions, on a pool of two connections. */
class BankTest {
    @RegisterExtension
    static final Running BANK = new Running(() -> Running.onAnyPort()
            .scan(Ledger.class)
            .set("datasource.url", "jdbc:h2:mem:bank;DB_CLOSE_DELAY=-1")
            .set("datasource.user", "teller")
            .set("datasource.password", "word")
            .set("treadle.limits.datasource.concurrency", "2")
            .set("treadle.limits.datasource.max-wait", "30s")
            .set("jakarta.persistence.schema-generation.database.action", "create"));

    private final Ledger ledger = BANK.application().bean(Ledger.class);
    private final DataSource source = BANK.application().bean(DataSource.class);
    private final Limit limit = Running.limit("datasource", 2);

    @AfterEach
    void everyPermitIsBack() {
        await().pollInterval(Duration.ofMillis(5)).until(() -> limit.running() == 0);
    }

    @Test
    void aTransactionCommitsOnReturnAndRollsBackOnAFailure() throws IOException {
        assertThat(BANK.post("/accounts/a1", "").status()).isEqualTo(Status.OK);
        assertThat(BANK.post("/accounts/a2?fail=true", "").status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThat(BANK.text("/accounts/a")).isEqualTo("[a1]");
    }

    @Test
    void aCommitThatFailsIsA500WithNoSql() throws IOException {
        BANK.post("/accounts/b", "");
        Response again = BANK.post("/accounts/b", "");
        assertThat(again.status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThat(again.body().text()).doesNotContainIgnoringCase("account");
    }

    @Test
    void plainJdbcJoinsTheTransaction() {
        assertThatThrownBy(() -> ledger.inTransaction(() -> {
                    try (Connection connection = source.getConnection();
                            Statement statement = connection.createStatement()) {
                        statement.executeUpdate("insert into Account values ('c')");
                    }
                    assertThat(ledger.names("c")).containsExactly("c");
                    assertThat(limit.running()).isEqualTo(1);
                    throw new IllegalStateException("undo");
                }))
                .hasMessage("undo");
        assertThat(ledger.names("c")).isEmpty();
    }

    @Test
    void aSubtaskSharesNeitherTheTransactionNorItsEntityManager() throws Exception {
        TransactionManager transactions = BANK.application().bean(TransactionManager.class);
        assertThatThrownBy(() -> ledger.inTransaction(() -> {
                    ledger.open("d-parent");
                    ledger.entities().flush();
                    Session parents = ledger.entities().unwrap(Session.class);
                    try (var scope = TaskScope.open()) {
                        var _ = scope.fork(() -> {
                            assertThat(transactions.getTransaction()).isNull();
                            assertThat(ledger.entities().find(Account.class, "d-parent"))
                                    .isNull();
                            assertThatThrownBy(() -> ledger.entities().persist(new Account("d-stray")))
                                    .isInstanceOf(TransactionRequiredException.class);
                            assertThat(ledger.inTransaction(
                                            () -> ledger.entities().unwrap(Session.class)))
                                    .isNotSameAs(parents);
                            return ledger.open("d-child");
                        });
                        scope.join();
                    }
                    throw new IllegalStateException("undo");
                }))
                .hasMessage("undo");
        assertThat(ledger.names("d")).containsExactly("d-child");
    }

    @Test
    void aSubtaskThatASiblingsFailureStopsStoresNothing() {
        CountDownLatch written = new CountDownLatch(1);
        try (var scope = TaskScope.open()) {
            var _ = scope.fork(() -> ledger.inTransaction(() -> {
                ledger.open("j");
                ledger.entities().flush();
                written.countDown();
                new CountDownLatch(1).await();
                return "never";
            }));
            var _ = scope.fork(() -> {
                written.await();
                throw new IllegalStateException("spilt");
            });
            assertThatThrownBy(scope::join).hasRootCauseMessage("spilt");
        }
        assertThat(ledger.names("j")).isEmpty();
    }

    @Test
    void anyOtherCheckedExceptionCommits() {
        assertThatThrownBy(() -> ledger.inTransaction(() -> {
                    throw new IOException(ledger.open("k"));
                }))
                .hasMessage("k");
        assertThat(ledger.names("k")).containsExactly("k");
    }

    @Test
    void aCrowdQueuesForTwoConnections() throws Exception {
        var _ = TaskScope.map(
                IntStream.range(0, 100).boxed().toList(),
                100,
                index -> ledger.inTransaction(() -> {
                    ledger.names("none");
                    return ledger.open("e" + index);
                }));
        assertThat(ledger.names("e")).hasSize(100);
    }

    @Test
    void whoeverDoesNotFitTheQueueGetsA503EvenAtCommit() throws Exception {
        limit.resize(2, 0);
        try (Connection _ = source.getConnection();
                Connection _ = source.getConnection()) {
            assertThat(BANK.get("/accounts/f").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
            assertThat(BANK.post("/accounts/f", "").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        } finally {
            limit.resize(2, 1000);
        }
        assertThat(ledger.names("f")).isEmpty();
    }

    @Test
    void aTransactionCanBeDrivenByHandAndReadAfterItIsDoomed() throws Exception {
        UserTransaction transaction = BANK.application().bean(UserTransaction.class);
        transaction.begin();
        ledger.entities().persist(new Account("g"));
        assertThat(ledger.names("g")).containsExactly("g");
        transaction.setRollbackOnly();
        assertThat(ledger.entities().find(Account.class, "g")).isNotNull();
        transaction.rollback();
        assertThat(ledger.names("g")).isEmpty();
    }

    @Test
    void aQueryOutsideATransactionCanStream() {
        ledger.open("h");
        assertThat(ledger.entities()
                        .createQuery("from Account where name = 'h'", Account.class)
                        .getResultStream())
                .hasSize(1);
    }

    @Test
    void noTransactionLogIsLeftInTheWorkingDirectory() throws IOException {
        ledger.open("i");
        try (Stream<Path> files = Files.list(Path.of(""))) {
            assertThat(files.map(Path::toString)).noneMatch(name -> name.contains("ObjectStore"));
        }
    }
}
