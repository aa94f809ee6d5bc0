package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Response;
import dev.treadle.server.Wire.Reply;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizes, timeouts and back-pressure. The sleeps here are the slowness under test, not waits for a result. */
class LimitsTest {
    private static final Duration SHORT = Duration.ofMillis(300);
    private static final String CHUNKED = "Transfer-Encoding: chunked";
    private static final int MIB = 1 << 20;

    @RegisterExtension
    final Servers servers = new Servers();

    private static String lineOf(int bytes) {
        return Wire.head("GET /hello?" + "a".repeat(bytes - "GET /hello? HTTP/1.1\r\n".length()));
    }

    private static String headOf(int bytes) {
        return Wire.head(
                "GET /hello",
                "X: "
                        + "a"
                                .repeat(bytes
                                        - Wire.head("GET /hello", "X: ")
                                                .replace("|", "\r\n")
                                                .length()));
    }

    private static String headWith(int fields) {
        return "GET /hello HTTP/1.1|Host: a|" + "X: a|".repeat(fields - 1) + "|";
    }

    private void assertBound(ServerBuilder builder, String most, String tooMuch, int status, String... logged)
            throws IOException {
        Wire wire = servers.connect(builder);
        assertThat(wire.send(most).read().status()).isEqualTo(200);
        assertThat(wire.send(tooMuch).readLast().status()).isEqualTo(status);
        servers.log.awaitLine(logged);
    }

    /** Sends a piece every 20 ms until the server answers. */
    private static Reply trickle(Wire wire, String piece) throws IOException {
        eventually()
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !wire.send(piece).isSilent());
        return wire.readLast();
    }

    @Test
    void aLongRequestLineIsA414() throws Exception {
        assertBound(Servers.plain(), lineOf(32_768), lineOf(32_769), 414, "maxRequestLineBytes", "32768");
        assertBound(
                Servers.plain().maxRequestLineBytes(100), lineOf(100), lineOf(101), 414, "maxRequestLineBytes", "100 ");
    }

    @Test
    void aLargeHeadIsA431() throws Exception {
        assertBound(Servers.plain(), headOf(131_072), headOf(131_073), 431, "maxHeadBytes", "131072");
        assertBound(Servers.plain().maxHeadBytes(200), headOf(200), headOf(201), 431, "maxHeadBytes", "200 ", "201");
    }

    @Test
    void tooManyHeadersAreA431() throws Exception {
        assertBound(Servers.plain(), headWith(500), headWith(501), 431, "maxHeaderCount", "500 ", "501");
        assertBound(Servers.plain().maxHeaderCount(5), headWith(5), headWith(6), 431, "maxHeaderCount", " 5 ", " 6");
    }

    @Test
    void trailersAreHeldToTheLimitsOfAHead() throws Exception {
        String start = Wire.head("POST /echo", CHUNKED) + "0|";
        assertBound(
                Servers.plain().maxHeaderCount(3),
                start + "X: a|".repeat(3) + "|",
                start + "X: a|".repeat(4) + "|",
                431,
                "maxHeaderCount");
        assertBound(
                Servers.plain().maxHeadBytes(200),
                start + "|",
                start + "X: " + "a".repeat(200) + "||",
                431,
                "maxHeadBytes");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLargeBodyIsA413OnlyWhenItIsReadIntoMemory(boolean chunked) throws Exception {
        Wire wire = servers.connect(
                Servers.serving(request -> Response.ok(request.body())).maxBodyBytes(1000));
        assertThat(post(wire, "/echo", 1000, chunked).status()).isEqualTo(200);
        assertThat(post(wire, "/streamed", 5000, chunked).body()).hasSize(5000);
        assertThat(post(wire, "/echo", 1001, chunked).status()).isEqualTo(413);
        servers.log.awaitLine("maxBodyBytes", "1000", "1001");
    }

    private static Reply post(Wire wire, String path, int size, boolean chunked) throws IOException {
        String body = "a".repeat(size);
        return chunked
                ? wire.request("POST " + path, CHUNKED)
                        .send(Integer.toHexString(size) + "|" + body + "|0||")
                        .read()
                : wire.request("POST " + path, "Content-Length: " + size)
                        .send(body)
                        .read();
    }

    @Test
    void aBodyDeclaredLargerThanTheDefaultIsRefusedBeforeItIsInvited() throws Exception {
        Server server = servers.start(Servers.plain());
        String head = Wire.head("PUT /echo", "Expect: 100-continue", "Content-Length: %d");
        assertThat(servers.connect(server)
                        .send(head.replace("%d", "67108864"))
                        .read()
                        .status())
                .isEqualTo(100);
        assertThat(servers.connect(server)
                        .send(head.replace("%d", "67108865"))
                        .readLast()
                        .status())
                .isEqualTo(413);
        servers.log.awaitLine("maxBodyBytes", "67108864", "67108865");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a"})
    void aHeadThatStallsOrTricklesIsA408(String piece) throws Exception {
        Wire wire = servers.connect(Servers.plain().headTimeout(SHORT));
        assertThat(trickle(wire.send("GET / HTTP/1.1|X: "), piece).status()).isEqualTo(408);
        servers.log.awaitLine("headTimeout", "300 ms");
    }

    @Test
    void theHeadTimeoutStartsWithTheFirstByte() throws Exception {
        Wire wire = servers.connect(Servers.plain().headTimeout(SHORT));
        Thread.sleep(SHORT.multipliedBy(2));
        wire.assertReusable();
    }

    @Test
    void aBodyThatStallsIsA408() throws Exception {
        Wire wire = servers.connect(Servers.plain().readTimeout(SHORT));
        assertThat(wire.request("POST /echo", "Content-Length: 9")
                        .send("ab")
                        .readLast()
                        .status())
                .isEqualTo(408);
        servers.log.awaitLine("readTimeout", "300 ms", "2 bytes");
    }

    @Test
    void aBodyThatTricklesIsA408() throws Exception {
        Wire wire = servers.connect(Servers.plain().readTimeout(SHORT.multipliedBy(2)));
        assertThat(trickle(wire.request("POST /echo", "Content-Length: 9999"), "a")
                        .status())
                .isEqualTo(408);
        servers.log.awaitLine("minBodyBytesPerSecond", "240");
    }

    @ParameterizedTest
    @CsvSource({"240,100", "0,1"})
    @Tag("slow")
    void aSlowBodyThatKeepsToTheRateOutlastsTheReadTimeout(int rate, int piece) throws Exception {
        Wire wire = servers.connect(Servers.plain().readTimeout(Waits.ROOMY).minBodyBytesPerSecond(rate));
        wire.request("POST /echo", "Content-Length: " + 80 * piece);
        for (int i = 0; i < 80; i++) {
            Thread.sleep(20);
            wire.send("a".repeat(piece));
        }
        assertThat(wire.read().status()).isEqualTo(200);
    }

    @Test
    @Tag("slow")
    void aSlowHandlerRunsIntoNoTimeout() throws Exception {
        Wire wire = servers.connect(Servers.serving(request -> {
                    Thread.sleep(Waits.ROOMY.multipliedBy(3));
                    return Response.text(request.body().text());
                })
                .headTimeout(Waits.ROOMY)
                .readTimeout(Waits.ROOMY)
                .writeTimeout(Waits.ROOMY)
                .idleTimeout(Waits.ROOMY));
        assertThat(post(wire, "/", 2, false).body()).isEqualTo("aa");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void anIdleConnectionIsClosedSilentlyAndNotEarly(boolean used) throws Exception {
        Server server = servers.start(Servers.plain().idleTimeout(Waits.ROOMY));
        long start = System.nanoTime();
        Wire wire = servers.connect(server);
        if (used) {
            wire.assertReusable();
        }
        wire.assertClosed();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Waits.ROOMY);
    }

    @Test
    void emptyLinesDoNotKeepAConnectionOpen() throws Exception {
        Wire wire = servers.connect(Servers.plain().idleTimeout(SHORT).headTimeout(SHORT));
        eventually().until(() -> catchThrowable(() -> wire.send("|")) instanceof IOException);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/bytes", "/stream", "/file"})
    @Tag("slow")
    void aPeerThatReadsNothingIsReset(String path, @TempDir Path folder) throws Exception {
        CompletableFuture<Completion> ended = new CompletableFuture<>();
        Wire wire = servers.connect(Servers.serving(request -> {
                            request.onComplete(completion -> ended.complete(completion));
                            return Response.ok(
                                    switch (path) {
                                        case "/bytes" -> Body.of(new byte[32 * MIB]);
                                        case "/stream" -> Body.streaming(out -> out.write(new byte[32 * MIB]));
                                        default -> Body.of(Contract.hugeFile(folder));
                                    });
                        })
                        .writeTimeout(SHORT))
                .request("GET " + path);
        assertThat(result(ended).failure()).isPresent();
        assertThatThrownBy(wire::read).isInstanceOf(SocketException.class);
        servers.log.awaitLine("writeTimeout", "300 ms");
    }

    @Test
    @Tag("slow")
    void aPeerThatReadsSlowlyOutlastsTheWriteTimeout() throws Exception {
        Wire wire = servers.connect(
                Servers.serving(_ -> Response.ok(Body.of(new byte[16 * MIB]))).writeTimeout(Waits.ROOMY));
        wire.request("GET /").readHead();
        for (int i = 0; i < 64; i++) {
            Thread.sleep(40);
            wire.take(MIB / 4);
        }
        wire.assertReusable();
    }

    @Test
    void anUnreadBodyIsSkippedOnlyUpToABound() throws Exception {
        Server server = servers.start(Servers.plain().maxDiscardBytes(1000));
        Wire wire = servers.connect(server);
        assertThat(post(wire, "/hello", 1000, false).header("Connection")).isNull();
        assertThat(wire.request("POST /hello", "Content-Length: 1001")
                        .readLast()
                        .body())
                .isEqualTo("hello");

        Wire endless = servers.connect(server);
        assertThat(endless.request("POST /hello", CHUNKED).read().body()).isEqualTo("hello");
        endless.send(("3e8|" + "a".repeat(1000) + "|").repeat(2)).assertClosed();
    }

    @Test
    void anUnreadBodyIsAwaitedOnlyForATime() throws Exception {
        Server server = servers.start(Servers.plain().discardTimeout(SHORT));
        Wire wire = servers.connect(server);
        assertThat(wire.request("POST /hello", "Content-Length: 9").read().body())
                .isEqualTo("hello");
        wire.assertClosed();
        eventually().until(() -> server.connectionCount() == 0);
    }

    @Test
    void aWriterWaitsForAPeerThatIsNotReading() throws Exception {
        AtomicLong written = new AtomicLong();
        Server server = servers.start(Servers.serving(_ -> Response.ok(Body.streaming(64 * MIB, out -> {
            byte[] block = new byte[1024];
            while (written.addAndGet(block.length) <= 64 * MIB) {
                out.write(block);
            }
        }))));
        Wire wire = servers.connect(server).request("GET /");
        assertThat(stalled(written::get)).isLessThan(32 * MIB);
        servers.connect(server).assertReusable();
        wire.readHead();
        for (int i = 0; i < 64; i++) {
            wire.take(MIB);
        }
        wire.assertReusable();
    }

    @Test
    void aPeerWaitsForAHandlerThatIsNotReading() throws Exception {
        CountDownLatch read = new CountDownLatch(1);
        Server server = servers.start(Servers.serving(request -> {
            pass(read);
            return Response.text("" + request.body().stream().transferTo(OutputStream.nullOutputStream()));
        }));
        Wire wire = servers.connect(server).request("POST /", "Content-Length: " + 128 * MIB);
        AtomicLong sent = new AtomicLong();
        Future<Reply> reply = inBackground(() -> {
            String block = "a".repeat(65_536);
            while (sent.addAndGet(block.length()) <= 128 * MIB) {
                wire.send(block);
            }
            return wire.read();
        });
        assertThat(stalled(sent::get)).isLessThan(64 * MIB);
        servers.connect(server).assertReusable();
        read.countDown();
        assertThat(result(reply).body()).isEqualTo("" + 128 * MIB);
    }

    @Test
    void aSettingOutOfRangeIsRefusedByName() {
        assertThatThrownBy(() -> Server.builder().maxHeaderCount(0)).hasMessageContaining("maxHeaderCount");
        assertThatThrownBy(() -> Server.builder().idleTimeout(Duration.ZERO)).hasMessageContaining("idleTimeout");
        assertThatThrownBy(() -> Server.builder().stopGrace(Duration.ofSeconds(-1)))
                .hasMessageContaining("stopGrace");
    }

    @Test
    void aTimeoutTooLongToCountNeverFires() throws Exception {
        Duration forever = Duration.ofSeconds(Long.MAX_VALUE);
        Wire wire = servers.connect(
                Servers.plain().headTimeout(forever).readTimeout(forever).idleTimeout(forever));
        for (String piece : List.of("", "POST /echo HTTP/1.1|", "Host: a|Content-Length: 2||a")) {
            staysTrue(wire.send(piece)::isSilent);
        }
        assertThat(wire.send("b").read().body()).isEqualTo("ab");
    }
}
