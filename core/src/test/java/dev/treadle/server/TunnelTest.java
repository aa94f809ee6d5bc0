package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Tunnel;
import dev.treadle.tls.TestAuthority;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the handler of a whole connection can rely on, however the connection came to it. */
@ParameterizedClass
@EnumSource(TunnelTest.Way.class)
class TunnelTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create();

    enum Way {
        FIRST_BYTES,
        UPGRADE,
        ALPN,
        FIRST_BYTES_IN_TLS,
        UPGRADE_IN_TLS
    }

    @RegisterExtension
    final Servers servers = new Servers();

    @Parameter
    Way way;

    private final CountDownLatch gate = new CountDownLatch(1);
    private Server server;
    private Wire wire;

    private boolean isSecure() {
        return way != Way.FIRST_BYTES && way != Way.UPGRADE;
    }

    /** Returns once the handler runs. {@code early} leaves in one write with what asks for the tunnel. */
    private void open(String early, Tunnel.Handler handler) throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        Tunnel.Handler counted = tunnel -> {
            running.countDown();
            handler.run(tunnel);
        };
        ServerBuilder settings = Servers.serving(
                        _ -> Response.deferred(exchange -> counted.run(exchange.upgrade("test", Headers.EMPTY))))
                .protocol(Protocol.startingWith(new byte[] {'#'}, tunnel -> {
                    tunnel.input().skipNBytes(1);
                    counted.run(tunnel);
                }));
        if (isSecure()) {
            settings.tls(AUTHORITY.issue("localhost").tls().build()).protocol(Protocol.negotiatedAs("test", counted));
        }
        server = servers.start(settings);
        wire = servers.connect(server);
        if (isSecure()) {
            String[] alpn = way == Way.ALPN ? new String[] {"test"} : new String[0];
            new TlsPeer(wire, TlsPeer.engine(AUTHORITY.clientContext(), "TLSv1.3", "localhost", alpn)).handshake();
        }
        switch (way) {
            case FIRST_BYTES, FIRST_BYTES_IN_TLS -> wire.send("#" + early);
            case ALPN -> wire.send(early);
            case UPGRADE, UPGRADE_IN_TLS -> {
                wire.send(Wire.head("GET /", "Connection: Upgrade", "Upgrade: test") + early);
                assertThat(wire.read().status()).isEqualTo(101);
            }
        }
        pass(running);
    }

    private static void say(Tunnel tunnel, String text) throws IOException {
        tunnel.output().write(text.getBytes(ISO_8859_1));
        tunnel.output().flush();
    }

    private static void echo(Tunnel tunnel) throws IOException {
        byte[] buffer = new byte[50_000];
        for (int count; (count = tunnel.input().read(buffer)) >= 0; ) {
            tunnel.output().write(buffer, 0, count);
            tunnel.output().flush();
        }
    }

    private void assertReset() {
        assertThatThrownBy(wire::readToEnd).isInstanceOf(SocketException.class);
    }

    private void stopWithAnHourOfGrace() throws Exception {
        result(inBackground(() -> {
            server.stop(Duration.ofHours(1));
            return null;
        }));
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        gate.countDown();
        wire.close();
        eventually()
                .until(() -> server.connectionCount() == 0
                        && server.bufferedBytes() == 0
                        && server.streams().running() == 0);
    }

    @Test
    void bytesSentAlongWithTheOpeningComeFirst() throws Exception {
        open("early", TunnelTest::echo);

        assertThat(wire.take(5)).isEqualTo("early");
        assertThat(wire.send("later").take(5)).isEqualTo("later");
        assertThat(server.streams().running()).isOne();
        assertThat(server.requests().running()).isZero();
    }

    @Test
    void itKnowsItsClientAndWhatIsWrittenLeavesWhenItsHandlerReturns() throws Exception {
        open(
                "",
                tunnel -> tunnel.output()
                        .write((tunnel.remoteAddress() + " "
                                        + tunnel.tlsSession().isPresent())
                                .getBytes(ISO_8859_1)));

        assertThat(wire.readToEnd()).isEqualTo(wire.localAddress() + " " + isSecure());
    }

    @Test
    @Tag("slow")
    void aHandlerThatDoesNotReadHoldsItsClientBackAndLosesNothing() throws Exception {
        String block = Wire.letters(100_000, 1);
        AtomicLong sent = new AtomicLong();
        open("", tunnel -> {
            pass(gate);
            int same = 0;
            while (block.equals(new String(tunnel.input().readNBytes(block.length()), ISO_8859_1))) {
                same++;
            }
            say(tunnel, same + " blocks");
        });
        Future<?> sending = inBackground(() -> {
            while (sent.incrementAndGet() <= 200) {
                wire.send(block);
            }
            return wire.halfClose();
        });

        assertThat(stalled(sent::get)).isLessThan(200);
        gate.countDown();

        result(sending);
        assertThat(wire.readToEnd()).isEqualTo("200 blocks");
    }

    @Test
    @Tag("slow")
    void aClientThatHasEndedItsOutputGetsMoreThanASocketHolds() throws Exception {
        String answer = Wire.letters(8 << 20, 1);
        open("question", tunnel -> {
            assertThat(tunnel.input()).hasContent("question");
            eventually().until(() -> tunnel.cancellation().reason().orElse(null) == Reason.DISCONNECT);
            say(tunnel, answer);
        });

        assertThat(wire.halfClose().readToEnd().equals(answer)).isTrue();
    }

    @Test
    void aHandlerThatHasEndedItsOutputCanStillRead() throws Exception {
        CompletableFuture<String> heard = new CompletableFuture<>();
        open("", tunnel -> {
            tunnel.output().write('a');
            tunnel.output().close();
            assertThatIOException().isThrownBy(() -> tunnel.output().write('b'));
            heard.complete(new String(tunnel.input().readAllBytes(), ISO_8859_1));
        });

        assertThat(wire.readToEnd()).isEqualTo("a");
        wire.send("after").halfClose();
        assertThat(result(heard)).isEqualTo("after");
    }

    @Test
    void aReadTimesOutAndTheTunnelGoesOn() throws Exception {
        open("", tunnel -> {
            tunnel.readTimeout(Duration.ofMillis(1));
            assertThatThrownBy(tunnel.input()::read).isInstanceOf(SocketTimeoutException.class);
            tunnel.readTimeout(Duration.ZERO);
            say(tunnel, "?");
            echo(tunnel);
        });

        assertThat(wire.take(1)).isEqualTo("?");
        assertThat(wire.send("here").take(4)).isEqualTo("here");
    }

    @ParameterizedTest(name = "at a timeout: {0}")
    @ValueSource(booleans = {true, false})
    void aReadThatFailsIsNoErrorEvenIfItIsWrapped(boolean timeout) throws Exception {
        CompletableFuture<IOException> failure = new CompletableFuture<>();
        open("", tunnel -> {
            pass(gate);
            tunnel.readTimeout(Duration.ofMillis(timeout ? 1 : 0));
            try {
                echo(tunnel);
            } catch (IOException e) {
                failure.complete(e);
                throw new UncheckedIOException(e);
            }
        });
        gate.countDown();

        if (timeout) {
            assertReset();
        } else {
            wire.reset();
        }
        assertThat(result(failure)).isInstanceOf(timeout ? SocketTimeoutException.class : SocketException.class);
    }

    @Test
    void aHandlerThatThrowsResetsItsClient() throws Exception {
        open("", tunnel -> {
            say(tunnel, "part");
            pass(gate);
            throw new IOException("broken");
        });
        wire.take(4);
        gate.countDown();

        assertReset();
        assertThat(servers.log.awaitError()).hasMessage("broken");
    }

    @Test
    @Tag("slow")
    void anAbortFailsTheReadAndTheWriteThatAreWaiting() throws Exception {
        CompletableFuture<Tunnel> kept = new CompletableFuture<>();
        open("", tunnel -> {
            kept.complete(tunnel);
            pass(gate);
        });
        Tunnel tunnel = result(kept);
        AtomicLong blocks = new AtomicLong();
        Future<?> reading = inBackground(() -> tunnel.input().read());
        Future<?> writing = inBackground(() -> {
            while (blocks.incrementAndGet() < 1000) {
                tunnel.output().write(new byte[100_000]);
            }
            return null;
        });
        stalled(blocks::get);

        tunnel.abort();

        assertThatThrownBy(() -> result(reading)).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(() -> result(writing)).hasCauseInstanceOf(IOException.class);
        assertReset();
    }

    @Test
    void itsStreamsAreDeadOnceItsHandlerHasReturned() throws Exception {
        CompletableFuture<Tunnel> kept = new CompletableFuture<>();
        open("", tunnel -> {
            kept.complete(tunnel);
            pass(gate);
        });
        Tunnel tunnel = result(kept);
        Future<?> reading = inBackground(() -> tunnel.input().read());

        gate.countDown();

        wire.assertClosed();
        assertThatThrownBy(() -> result(reading)).hasCauseInstanceOf(IOException.class);
        assertThatIOException().isThrownBy(() -> tunnel.output().write('x'));
    }

    @Test
    void aStopEndsAReadAtOnceAndLeavesTimeForAGoodbye() throws Exception {
        open("", tunnel -> {
            try {
                echo(tunnel);
            } catch (CancelledException _) {
                say(tunnel, tunnel.cancellation().reason().orElseThrow().name());
            }
        });

        stopWithAnHourOfGrace();

        assertThat(wire.readToEnd()).isEqualTo("SHUTDOWN");
    }

    @Test
    @Tag("slow")
    void aStopResetsATunnelWhoseHandlerIsBlockedElsewhere() throws Exception {
        open("", tunnel -> {
            say(tunnel, "part");
            gate.await();
        });
        wire.take(4);

        stopWithAnHourOfGrace();

        assertReset();
    }
}
