package dev.treadle.server;

import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Completion;
import dev.treadle.http.Exchange;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The HTTP/1.1 side of {@link Exchange#upgrade}. {@link TunnelTest} has what follows it. */
class UpgradeTest {
    private static final String OFFER = Wire.head("GET /", "Connection: Upgrade", "Upgrade: echo");
    private static final Handler ECHO = _ -> Response.deferred(exchange -> {
        Tunnel tunnel = exchange.upgrade("echo", Headers.of("X-Own", "1"));
        tunnel.input().transferTo(tunnel.output());
    });

    @RegisterExtension
    final Servers servers = new Servers();

    private final CountDownLatch gate = new CountDownLatch(1);

    @Test
    void the101NamesTheProtocolAndHasTheHeadersOfFilters() throws Exception {
        CompletableFuture<Completion> completion = new CompletableFuture<>();
        Wire wire = servers.connect(Router.builder()
                .filter((request, next) -> {
                    request.onComplete(end -> completion.complete(end));
                    return next.handle(request).withHeader("X-Filter", "1");
                })
                .get("/", ECHO)
                .build());

        Wire.Reply reply = wire.get("/", "Connection: keep-alive, UPGRADE", "Upgrade: other, Echo");

        assertThat(reply.status()).isEqualTo(101);
        assertThat(reply.header("Upgrade")).isEqualTo("echo");
        assertThat(reply.header("Connection")).isEqualToIgnoringCase("upgrade");
        assertThat(reply.headers()).containsKeys("X-Own", "X-Filter");
        assertThat(completion).isNotDone();
        wire.halfClose().assertClosed();
        assertThat(result(completion).status()).hasValue(Status.SWITCHING_PROTOCOLS);
    }

    @Test
    void whatIsPipelinedBeforeIsHttpAndWhatFollowsIsNot() throws Exception {
        Wire wire = servers.connect(ECHO).send(Wire.head("GET /hello") + OFFER + Wire.head("GET /hello"));

        assertThat(wire.read().body()).isEqualTo("hello");
        assertThat(wire.read().status()).isEqualTo(101);
        assertThat(wire.halfClose().readToEnd()).startsWith("GET /hello");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1|Host: test",
                "HTTP/1.1|Host: test|Upgrade: echo",
                "HTTP/1.1|Host: test|Connection: Upgrade|Upgrade: other",
                "HTTP/1.0|Connection: Upgrade, keep-alive|Upgrade: echo"
            })
    void aRequestThatDoesNotOfferTheProtocolGets426(String rest) throws Exception {
        Wire wire = servers.connect(ECHO);

        Wire.Reply reply = wire.send("GET / " + rest + "||").read();

        assertThat(reply.status()).isEqualTo(426);
        assertThat(reply.header("Upgrade")).isEqualTo("echo");
        wire.assertReusable();
    }

    @Test
    void aRouteCanIgnoreTheOffer() throws Exception {
        Wire wire = servers.connect(_ -> Response.text("no"));

        assertThat(wire.send(OFFER).read().body()).isEqualTo("no");
        wire.assertReusable();
    }

    @Test
    void aBodyMustBeReadBeforeTheSwitch() throws Exception {
        String offer = Wire.head("POST /", "Connection: Upgrade", "Upgrade: echo", "Content-Length: 4") + "body";
        assertThat(servers.connect(ECHO).send(offer).read().status()).isEqualTo(400);

        Wire wire = servers.connect(request -> {
            request.body().stream().skipNBytes(4);
            return ECHO.handle(request);
        });
        assertThat(wire.send(offer + "after").read().status()).isEqualTo(101);
        assertThat(wire.halfClose().readToEnd()).isEqualTo("after");
    }

    @Test
    void anUpgradePastMaxStreamsGets503() throws Exception {
        Server server = servers.start(Servers.serving(ECHO).maxStreams(1));
        assertThat(servers.connect(server).send(OFFER).read().status()).isEqualTo(101);

        Wire second = servers.connect(server);
        assertThat(second.send(OFFER).read().status()).isEqualTo(503);
        second.assertReusable();
    }

    @Test
    void abortingTheExchangeResetsItsTunnel() throws Exception {
        Wire wire = servers.connect(_ -> Response.deferred(exchange -> {
            exchange.upgrade("echo", Headers.EMPTY).input().read();
            exchange.abort();
        }));
        wire.send(OFFER).read();

        assertThatThrownBy(wire.send("x")::readToEnd).isInstanceOf(SocketException.class);
    }

    @Test
    void aRoutesDeadlineResetsATunnelWhoseHandlerIsBlockedElsewhere() throws Exception {
        Wire wire = servers.connect(RouteOptions.deadline(Duration.ofSeconds(1))
                .around(_ -> Response.deferred(exchange -> {
                    exchange.upgrade("echo", Headers.EMPTY);
                    gate.await();
                })));
        try {
            assertThat(wire.send(OFFER).read().status()).isEqualTo(101);
            assertThatThrownBy(wire::readToEnd).isInstanceOf(SocketException.class);
        } finally {
            gate.countDown();
        }
    }

    @Test
    void aClientThatHasGoneBeforeThe101IsNoError() throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        CompletableFuture<Completion> completion = new CompletableFuture<>();
        Wire wire = servers.connect(request -> {
            request.onComplete(end -> completion.complete(end));
            running.countDown();
            pass(gate);
            return ECHO.handle(request);
        });
        wire.request("POST /", "Connection: Upgrade", "Upgrade: echo");
        pass(running);

        wire.reset();
        gate.countDown();

        assertThat(result(completion).failure()).isPresent();
    }
}
