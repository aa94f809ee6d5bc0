package dev.treadle.microprofile.bank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.microprofile.Running;
import jakarta.persistence.TransactionRequiredException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.UserTransaction;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @ParameterizedTest
    @ValueSource(strings = {"here", "pool", "child"})
    void aTransactionThatIsLeftOpenIsRolledBackAndItsRequestFails(String where) throws IOException {
        assertThat(BANK.post("/careless/open/" + where, "").status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThat(limit.running()).isZero();
        assertThat(BANK.post("/careless/next/l-" + where, "").status()).isEqualTo(Status.OK);
        assertThat(ledger.names("l-" + where)).containsExactly("l-" + where);
        assertThat(ledger.names("left")).isEmpty();
    }

    @Test
    void aConnectionThatIsLeftOpenIsRolledBackAndClosed() throws IOException {
        assertThat(BANK.post("/careless/connection", "").status()).isEqualTo(Status.NO_CONTENT);
        everyPermitIsBack();
        assertThat(ledger.names("m")).isEmpty();
    }

    @Test
    void anUploadThatBreaksOffStoresNothing() throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), BANK.application().server().port())) {
            socket.getOutputStream()
                    .write("POST /careless/upload HTTP/1.1\r\nHost: bank\r\nContent-Length: 100\r\n\r\nabc"
                            .getBytes(StandardCharsets.US_ASCII));
            await().pollInterval(Duration.ofMillis(5)).until(() -> limit.running() == 1);
        }
        everyPermitIsBack();
        assertThat(ledger.names("n")).isEmpty();
    }

    @Test
    void nothingCommitsAfterItsDeadlineUnlessItIsShielded() {
        Cancellation signal = new Cancellation();
        assertThatThrownBy(() -> signal.call(() -> ledger.inTransaction(() -> {
                    ledger.open("o-late");
                    ledger.entities().flush();
                    return signal.cancel(Cancellation.Reason.DEADLINE);
                })))
                .hasRootCauseInstanceOf(CancelledException.class);
        signal.call(() -> Cancellation.shield(() -> ledger.open("o-shielded")));
        assertThat(ledger.names("o")).containsExactly("o-shielded");
    }

    @Test
    void aTransactionEndsWithItsStageOrWhenItsCallerIsCancelled() {
        CompletableFuture<String> kept = new CompletableFuture<>();
        var _ = ledger.openLater("p-kept", kept);
        assertThat(ledger.names("p")).isEmpty();
        kept.complete("done");

        CompletableFuture<String> never = new CompletableFuture<>();
        Cancellation signal = new Cancellation();
        signal.call(() -> ledger.openLater("p-cancelled", never))
                .toCompletableFuture()
                .cancel(true);
        signal.cancel(Cancellation.Reason.DISCONNECT);
        assertThat(never).isCancelled();
        assertThat(limit.running()).isZero();
        assertThat(ledger.names("p")).containsExactly("p-kept");
    }

    @Test
    void anObserverWaitsForItsPhaseAndCanStoreInATransactionOfItsOwn() throws Exception {
        Post post = BANK.application().bean(Post.class);
        List<String> committed = ledger.inTransaction(() -> {
            ledger.names("q");
            List<String> heard = post.announce("q-committed");
            assertThat(heard).isEmpty();
            return heard;
        });
        assertThat(committed).containsExactlyInAnyOrder("before", "success", "after");

        UserTransaction transaction = BANK.application().bean(UserTransaction.class);
        transaction.begin();
        List<String> undone = post.announce("q-undone");
        transaction.setRollbackOnly();
        List<String> doomed = post.announce("q-doomed");
        transaction.rollback();
        assertThat(undone).containsExactlyInAnyOrder("failure", "after");
        assertThat(doomed).containsExactlyInAnyOrder("before", "failure", "after");

        assertThat(post.announce("q-plain")).containsExactlyInAnyOrder("before", "success", "failure", "after");
        assertThat(ledger.names("q")).containsExactly("q-committed", "q-plain");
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
