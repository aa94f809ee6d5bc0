package dev.treadle.client;

import static dev.treadle.client.CallRig.eventually;
import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.inBackground;
import static dev.treadle.client.CallRig.result;
import static dev.treadle.client.CallRig.running;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryTest {
    private static final Request GET = Request.get("/");
    private static final Request POST = Request.post("/", Body.empty());
    private static final String BUSY = "HTTP/1.1 503 Service Unavailable|Content-Length: 4||busy";
    private static final Retry QUICK = Retry.builder()
            .backoff(Duration.ofMillis(1), Duration.ofSeconds(30))
            .build();

    @RegisterExtension
    final CallRig rig = new CallRig();

    private Client retrying(CannedServer server) {
        return rig.client(server.uri, builder -> builder.filter(QUICK));
    }

    private CannedServer busyFor(String retryAfter) throws IOException {
        return rig.always(BUSY.replace("|Content", "|Retry-After: " + retryAfter + "|Content"));
    }

    @Test
    void aBrokenConnectionAndABusyServerAreTriedAgain() throws Exception {
        List<String> replies = List.of("HTTP/1.1 200 OK|Content-Length: 9||cut", BUSY, CannedServer.OK);
        CannedServer server = rig.script(line -> {
            line.nextRequest();
            line.send(replies.get(line.number - 1));
        });

        assertThat(retrying(server).send(GET).body().text()).isEqualTo("ok");
    }

    @Test
    void onlyARequestThatCannotRepeatAnEffectIsTriedAgainAndTheLastReplyIsKept() throws Exception {
        for (var each : List.of(
                Map.entry(GET, 3),
                Map.entry(POST, 1),
                Map.entry(POST.withHeader("Idempotency-Key", "1"), 3),
                Map.entry(Request.put("/", Body.streaming(0, _ -> {})), 1))) {
            CannedServer server = rig.always(BUSY);

            assertThat(retrying(server).open(each.getKey()).body().text()).isEqualTo("busy");

            assertThat(server.requests).hasSize(each.getValue());
        }
    }

    @Test
    void aPostIsTriedAgainOnlyIfItNeverLeft() throws Exception {
        CannedServer server = rig.once("");
        AtomicInteger lookups = new AtomicInteger();
        Client client = rig.client(
                "http://service.test:" + server.port(),
                builder -> builder.filter(QUICK).resolver(_ -> {
                    if (lookups.incrementAndGet() == 1) {
                        throw new IOException("the name server is away");
                    }
                    return List.of(CallRig.LOOPBACK);
                }));

        failure(Kind.DISCONNECTED, () -> client.send(POST));

        assertThat(server.requests).hasSize(1);
    }

    @Test
    void aFailureThatWouldComeAgainIsNotTriedAgain() throws Exception {
        CannedServer malformed = rig.always("nonsense|");
        CannedServer broken = rig.always("HTTP/1.1 500 Oops|Content-Length: 0||");

        failure(Kind.MALFORMED, () -> retrying(malformed).send(GET));
        retrying(broken).send(GET);

        assertThat(malformed.requests).hasSize(1);
        assertThat(broken.requests).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '>',
            value = {
                "0 > 3", "soon > 3", "Sun, 06 Nov 1994 08:49:37 GMT > 3",
                "31 > 1", "99999999999999999999 > 1", "Fri, 31 Dec 9999 23:59:59 GMT > 1"
            })
    void aRetryAfterBeyondTheLongestWaitEndsTheTries(String value, int tries) throws Exception {
        CannedServer server = busyFor(value);

        assertThat(retrying(server).send(GET).body().text()).isEqualTo("busy");

        assertThat(server.requests).hasSize(tries);
    }

    @Test
    void noWaitIsBegunThatWouldOutlastTheTimeout() throws Exception {
        CannedServer server = busyFor("20");

        assertThat(retrying(server)
                        .withTimeout(Duration.ofSeconds(10))
                        .send(GET)
                        .body()
                        .text())
                .isEqualTo("busy");
    }

    @Test
    void aWaitHoldsNoPermitAndEndsWithTheCallersCancellation() throws Exception {
        CannedServer server = busyFor("20");
        Client client = retrying(server);
        Cancellation signal = new Cancellation();
        Future<Response> call = inBackground(() -> signal.call(() -> client.open(GET)));
        server.awaitRequests(1);
        eventually().until(() -> running(client) == 0);

        signal.cancel(Reason.REQUESTED);

        assertThatThrownBy(() -> result(call)).isInstanceOf(CancelledException.class);
    }

    @Test
    void aLimitInsideIsFreeAgainBeforeEachTry() throws Exception {
        CannedServer server = rig.always(BUSY);
        Limit one = Limit.builder("one").concurrency(1).queue(0).build();
        Client client = rig.client(
                server.uri,
                builder -> builder.maxCallsPerHost(1)
                        .maxQueuedCalls(0)
                        .filter(QUICK)
                        .filter(Filter.limit(one)));

        client.send(GET);
        try (Response _ = client.open(GET)) {
            assertThat(one.running()).isOne();
        }

        assertThat(one.running()).isZero();
        assertThat(server.requests).hasSize(6);
    }
}
