package example.bar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.microprofile.MicroProfile;
import dev.treadle.testing.ShouldNotPin;
import dev.treadle.testing.ShouldPin;
import jakarta.json.Json;
import jakarta.json.JsonObject;
import jakarta.persistence.PersistenceException;
import jakarta.transaction.TransactionalException;
import jakarta.transaction.UserTransaction;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The application on H2 and one carrier, with a tap and a shaker that the tests work by hand. */
class BarTest {
    static final List<String> STYLES = List.of("blocking", "reactive", "structured");

    private static MicroProfile bar;
    private static Client client;

    private final Bartender bartender = bar.bean(Bartender.class);
    private final HandTap tap = bar.bean(HandTap.class);
    private final HandShaker shaker = bar.bean(HandShaker.class);
    private long before;

    @BeforeAll
    static void open() throws IOException {
        bar = MicroProfile.builder()
                .scan(Bartender.class)
                .add(HandTap.class, HandShaker.class)
                .set("treadle.server.port", "0")
                .start();
        client = Client.builder().baseUri(bar.server().uri().toString()).build();
    }

    @AfterAll
    static void close() {
        client.close();
        bar.close();
    }

    @BeforeEach
    void readTheTab() throws IOException {
        before = tab();
    }

    @AfterEach
    void putTheShakerDown() {
        shaker.stop();
    }

    @ParameterizedTest
    @FieldSource("STYLES")
    void oneDrinkIsPouredAndStored(String style) throws Exception {
        var reply = order(style, "one", "cider");
        awaitPouring("cider");
        tap.finish("cider");
        assertThat(namesIn(reply.get())).containsExactly("cider");
        assertThat(tab()).isEqualTo(before + 1);
    }

    @ParameterizedTest
    @FieldSource("STYLES")
    void aSequencePoursOneAtATimeAndStoresAtTheEnd(String style) throws Exception {
        var reply = order(style, "sequence", "ale cider stout");
        for (String name : List.of("ale", "cider", "stout")) {
            awaitPouring(name);
            assertThat(tab()).isEqualTo(before);
            tap.finish(name);
        }
        assertThat(namesIn(reply.get())).containsExactly("ale", "cider", "stout");
        assertThat(tab()).isEqualTo(before + 3);
    }

    @ParameterizedTest
    @FieldSource("STYLES")
    void parallelPoursRunAtOnceAndKeepTheirOrder(String style) throws Exception {
        var reply = order(style, "parallel", "ale cider stout");
        awaitPouring("ale", "cider", "stout");
        List.of("stout", "cider", "ale").forEach(tap::finish);
        assertThat(namesIn(reply.get())).containsExactly("ale", "cider", "stout");
        assertThat(tab()).isEqualTo(before + 3);
    }

    @ParameterizedTest
    @FieldSource("STYLES")
    void aFailingPourCancelsItsSiblingsAndStoresNotEvenOneThatHasEnded(String style) throws Exception {
        int cancelled = bartender.cancelled();
        var reply = order(style, "parallel", "ale cider mead stout");
        awaitPouring("ale", "cider", "mead", "stout");
        tap.finish("cider");
        assertThat(tab()).isEqualTo(before);
        tap.finish("mead");
        assertThat(reply.get().status()).isEqualTo(Status.CONFLICT);
        assertThat(tap.running()).isEmpty();
        assertThat(bartender.cancelled()).isEqualTo(cancelled + 2);
        assertThat(tab()).isEqualTo(before);
    }

    @ParameterizedTest
    @FieldSource("STYLES")
    void aFailingPourEndsASequenceAndStoresNothing(String style) throws Exception {
        var reply = order(style, "sequence", "ale mead stout");
        for (String name : List.of("ale", "mead")) {
            awaitPouring(name);
            tap.finish(name);
        }
        assertThat(reply.get().status()).isEqualTo(Status.CONFLICT);
        assertThat(tap.running()).isEmpty();
        assertThat(tab()).isEqualTo(before);
    }

    @Test
    void aRoundThatTheDatabaseRefusesIsRolledBackWhole() throws IOException {
        List<Drink> round = List.of(new Drink("ale"), new Drink("too long".repeat(50)));
        assertThatThrownBy(() -> bartender.store(round)).isInstanceOf(PersistenceException.class);
        assertThat(round.getFirst().getId()).as("the first was inserted").isPositive();
        assertThat(tab()).isEqualTo(before);
    }

    @Test
    void aChildNeverSharesItsParentsTransaction() throws Exception {
        UserTransaction transaction = bar.bean(UserTransaction.class);
        transaction.begin();
        try {
            bartender.store(List.of(new Drink("ale")));
            assertThat(bartender.stored()).isEqualTo(before + 1);
            assertThat(TaskScope.map(List.of(1, 2), _ -> bartender.stored())).containsExactly(before, before);
            assertThatThrownBy(() -> bartender.pour("ale")).isInstanceOf(TransactionalException.class);
        } finally {
            transaction.rollback();
        }
        assertThat(tab()).isEqualTo(before);
    }

    @Test
    @ShouldPin
    void aWaitInAStaticInitialiserPins() throws IOException {
        assertThat(text("/menu/pinning")).isEqualTo("ale, cider, stout");
    }

    @Test
    @ShouldNotPin
    void aWaitInSynchronizedDoesNotPin() throws IOException {
        assertThat(text("/menu/fixed")).isEqualTo("ale, cider, stout");
    }

    @Test
    void computingOnAVirtualThreadStallsEveryOtherRequest() throws Exception {
        var cocktail = client.sendAsync(Request.get("/cocktail/hogging"));
        await().until(shaker::isShaking);
        var other = client.sendAsync(Request.get("/tab"));
        await().until(() -> Watchdog.stalledFor().isPositive());
        assertThat(other).isNotDone();
        shaker.stop();
        assertThat(cocktail.get().body().text()).isEqualTo("shaken");
        assertThat(other.get().status()).isEqualTo(Status.OK);
    }

    @Test
    void computingOnAPoolLetsOtherRequestsThrough() throws Exception {
        var cocktail = client.sendAsync(Request.get("/cocktail/fixed"));
        await().until(shaker::isShaking);
        assertThat(tab()).isEqualTo(before);
        shaker.stop();
        assertThat(cocktail.get().body().text()).isEqualTo("shaken");
    }

    private static CompletableFuture<Response> order(String style, String route, String drinks) {
        return client.sendAsync(Request.post(Experiment.order(style, route, drinks), Body.of("")));
    }

    private void awaitPouring(String... names) {
        await().until(tap::running, Set.of(names)::equals);
    }

    private static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
    }

    private static List<String> namesIn(Response reply) throws IOException {
        assertThat(reply.status()).isEqualTo(Status.OK);
        try (var json = Json.createReader(new StringReader(reply.body().text()))) {
            return json.readArray().getValuesAs((JsonObject drink) -> drink.getString("name"));
        }
    }

    private static long tab() throws IOException {
        return Long.parseLong(text("/tab"));
    }

    private static String text(String target) throws IOException {
        return client.send(Request.get(target)).body().text();
    }
}
