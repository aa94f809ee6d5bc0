package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.BIDI;
import static dev.treadle.grpc.Caller.CLIENT_STREAM;
import static dev.treadle.grpc.Caller.SERVER_STREAM;
import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Caller.deaf;
import static dev.treadle.grpc.Caller.open;
import static dev.treadle.grpc.Caller.unary;
import static dev.treadle.grpc.Caller.within;
import static dev.treadle.grpc.Echo.answer;
import static dev.treadle.grpc.Echo.observer;
import static dev.treadle.grpc.Echo.reply;
import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.Status.Code;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChannelTest {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    @RegisterExtension
    final Rig rig = new Rig();

    /** Its port refuses connections, and nothing else can take that while it is open. */
    @AutoClose
    private final Socket placeholder = new Socket();

    private int closedPort() throws IOException {
        placeholder.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
        return placeholder.getLocalPort();
    }

    @Test
    void aRefusedConnectionIsUnavailable() throws Exception {
        Channel channel = rig.channel(closedPort());
        assertThat(unary(channel, "a").expect(Code.UNAVAILABLE)).contains("127.0.0.1");
        open(channel, BIDI).send("a").send("b").end().expect(Code.UNAVAILABLE);
        unary(channel, within(100).withWaitForReady(), "a").expect(Code.DEADLINE_EXCEEDED);
    }

    @Test
    void waitForReadyWaitsForTheServerWithoutHoldingUpTheSender() throws Exception {
        int port = closedPort();
        Channel channel = rig.channel(port);
        CallOptions patient = CallOptions.DEFAULT.withWaitForReady();
        Caller single = unary(channel, patient, "a");
        Caller stream = new Caller(channel, BIDI, patient)
                .start(new Metadata())
                .listen()
                .send("a")
                .send("b")
                .end();
        unary(channel, "a").expect(Code.UNAVAILABLE);
        rig.settings.port(port);
        placeholder.close();
        rig.serve();
        assertThat(single.text()).isEqualTo("a");
        assertThat(stream.text()).isEqualTo("a|b");
    }

    private static CallOptions credentials(
            BiConsumer<CallCredentials.RequestInfo, CallCredentials.MetadataApplier> fetch) {
        return CallOptions.DEFAULT.withCallCredentials(new CallCredentials() {
            @Override
            public void applyRequestMetadata(RequestInfo info, Executor executor, MetadataApplier applier) {
                executor.execute(() -> fetch.accept(info, applier));
            }
        });
    }

    @Test
    void credentialsAreFetchedAndCanFailOrBeGivenUp() throws Exception {
        rig.echo.unary = (_, out) -> answer(
                out, Request.current().orElseThrow().header("authorization").orElseThrow());
        Channel channel = rig.connect(Pairing.OURS);
        CallOptions good = credentials((info, applier) -> {
            Metadata token = new Metadata();
            token.put(AUTHORIZATION, info.getAuthority() + " " + info.getSecurityLevel());
            applier.apply(token);
        });
        assertThat(unary(channel, good, "").text()).isEqualTo("127.0.0.1:" + rig.server.port() + " NONE");
        unary(channel, credentials((_, applier) -> applier.fail(Status.UNAUTHENTICATED)), "")
                .expect(Code.UNAUTHENTICATED);
        unary(channel, credentials((_, _) -> {}).withDeadlineAfter(50, MILLISECONDS), "")
                .expect(Code.DEADLINE_EXCEEDED);
        rig.endings.expect("complete");
    }

    @Test
    void metadataThatAHeaderCannotHoldIsLeftOutAndItsValueNotLogged() throws Exception {
        rig.echo.unary = (_, out) -> answer(
                out,
                Request.current().orElseThrow().headers().all("authorization").toString());
        Metadata metadata = new Metadata();
        metadata.put(AUTHORIZATION, "secret\r\nx: y");
        metadata.put(AUTHORIZATION, " padded ");
        Caller caller = new Caller(rig.connect(Pairing.OURS), UNARY, CallOptions.DEFAULT).start(metadata);
        assertThat(caller.listen().send("").end().text()).isEqualTo("[padded]");
        assertThat(rig.awaitLog("left out").getMessage()).doesNotContain("secret");
    }

    @Test
    void shutdownLetsCallsFinishAndShutdownNowDoesNot() throws Exception {
        ManagedChannel channel = rig.connect(Pairing.PEER_SERVER);
        Caller first = open(channel, BIDI).send("a").awaitReplies(1);
        Caller second = open(channel, BIDI).send("a").awaitReplies(1);
        Caller unsent = open(channel, UNARY);
        assertThat(channel.shutdown().isShutdown()).isTrue();
        unary(channel, "a").expect(Code.UNAVAILABLE);
        assertThat(first.send("b").end().text()).isEqualTo("a|b");
        assertThat(channel.isTerminated()).isFalse();
        channel.shutdownNow();
        second.expect(Code.UNAVAILABLE);
        unsent.expect(Code.UNAVAILABLE);
        assertThat(channel.awaitTermination(10, SECONDS)).isTrue();
        rig.endings.expect("complete", "cancel");
    }

    @Test
    void closingTheClientEndsCallsOnBothSides() throws Exception {
        Client client = rig.client(rig.serve().port());
        Channel channel = rig.channel(client);
        Caller stream = open(channel, BIDI).send("a").awaitReplies(1);
        client.close();
        stream.expect(Code.UNAVAILABLE);
        unary(channel, "a").expect(Code.UNAVAILABLE);
        rig.endings.expect("cancel");
    }

    @ParameterizedTest
    @CsvSource({
        "200,UNKNOWN",
        "400,INTERNAL",
        "401,UNAUTHENTICATED",
        "403,PERMISSION_DENIED",
        "404,UNIMPLEMENTED",
        "429,UNAVAILABLE",
        "500,UNKNOWN",
        "503,UNAVAILABLE"
    })
    void aReplyThatIsNotGrpcBecomesAStatus(int http, Code code) throws Exception {
        Channel channel = rig.channel(rig.start(_ -> Response.text("no").withStatus(dev.treadle.http.Status.of(http)))
                .port());
        assertThat(unary(channel, "a").expect(code)).contains(Integer.toString(http));
        open(channel, BIDI).send("a").expect(code);
    }

    @Test
    void anUnknownServiceIsUnimplementedBesideAWildcardRoute() throws Exception {
        Router files = Router.builder().get("/*", _ -> Response.text("a file")).build();
        assertThat(unary(rig.channel(rig.start(files).port()), "a").expect(Code.UNIMPLEMENTED))
                .contains("404");
    }

    @Test
    void aRedirectIsNotFollowed() throws Exception {
        Channel channel = rig.channel(rig.start(request -> request.path().equals("/moved")
                        ? Response.problem(dev.treadle.http.Status.FORBIDDEN)
                        : Response.redirect(dev.treadle.http.Status.TEMPORARY_REDIRECT, "/moved"))
                .port());
        assertThat(unary(channel, "a").expect(Code.UNKNOWN)).contains("307");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            00000000030a0161 |    | UNKNOWN  | the reply ended with no grpc-status
            00000000030a0161 | x  | UNKNOWN  | grpc-status is not a number
            00000000030a0161 | 99 | UNKNOWN  | 99
            00000000030a0161 | 10 | ABORTED  | %zzA%4
            00000000030a01   | 0  | INTERNAL | in the middle of a message
            0000000002ffff   | 0  | INTERNAL | Invalid protobuf
            01000000030a0161 | 0  | INTERNAL | no grpc-encoding
            """)
    void aMalformedReplyBecomesAStatus(String hex, String status, Code code, String part) throws Exception {
        Server server = rig.start(_ -> Response.ok(Body.of(HexFormat.of().parseHex(hex)))
                .withHeader("content-type", "application/grpc")
                .withTrailers(() -> status == null
                        ? Headers.EMPTY
                        : Headers.of("grpc-status", status, "grpc-message", "%zz%41%4")));
        assertThat(unary(rig.channel(server.port()), "a").expect(code)).contains(part);
    }

    @Test
    void theClientsFiltersLimitsAndTimeoutApply() throws Exception {
        CompletableFuture<String> seen = new CompletableFuture<>();
        rig.echo.unary = (_, _) -> seen.complete(
                Request.current().orElseThrow().header("x-filtered").orElse("no"));
        ClientBuilder settings = Client.builder()
                .maxCallsPerHost(1)
                .maxQueuedCalls(0)
                .filter((request, next) -> next.handle(request.withHeader("x-filtered", "yes")));
        Client client = rig.client(settings, rig.serve().port());
        Channel channel = rig.channel(client);
        Caller first = unary(channel, "a");
        assertThat(result(seen)).isEqualTo("yes");
        assertThat(unary(channel, "a").expect(Code.RESOURCE_EXHAUSTED)).contains("maxCallsPerHost");
        assertThat(open(channel, BIDI).send("a").end().text()).isEqualTo("a");
        first.cancel().expect(Code.CANCELLED);
        unary(rig.channel(client.withTimeout(Duration.ofMillis(50))), "a").expect(Code.DEADLINE_EXCEEDED);
    }

    @Test
    void aCallThatCannotBeSentFailsOnThisSide() throws Exception {
        Channel channel = rig.connect(Pairing.OURS);
        assertThat(unary(channel, CallOptions.DEFAULT.withMaxOutboundMessageSize(3), "ab")
                        .expect(Code.RESOURCE_EXHAUSTED))
                .contains("maxOutboundMessageSize");
        assertThat(unary(channel, CallOptions.DEFAULT.withCompression("nope"), "a")
                        .expect(Code.INTERNAL))
                .contains("nope");
        rig.endings.expect();
    }

    @Test
    void aListenerThatThrowsCancelsItsCall() throws Exception {
        RuntimeException failure = new IllegalStateException("oops");
        Caller caller = open(rig.connect(Pairing.OURS), BIDI);
        caller.whenReplied = () -> {
            throw failure;
        };
        caller.send("a").expect(Code.CANCELLED);
        assertThat(caller.status().getCause()).isSameAs(failure);
        rig.endings.expect("cancel");
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void aWaitingSenderIsFreedByAnInterruptOrACancel(boolean interrupts, boolean asksFirst) throws Exception {
        rig.echo.bidi = out -> {
            out.disableAutoRequest();
            out.onNext(reply("open"));
            return observer(_ -> {}, () -> {});
        };
        Channel channel = rig.connect(Pairing.OURS);
        Context.CancellableContext context = Context.current().withCancellation();
        Caller caller = context.call(() -> open(channel, BIDI)).awaitReplies(1);
        assertThat(!asksFirst || caller.call.isReady()).isTrue();
        Thread sender =
                Thread.ofVirtual().start(() -> IntStream.range(0, 300).forEach(_ -> caller.send("a".repeat(50_000))));
        eventually()
                .during(Duration.ofMillis(50))
                .until(() -> sender.getState().name().endsWith("WAITING"));
        if (interrupts) {
            sender.interrupt();
        } else {
            context.close();
        }
        assertThat(sender.join(Waits.PATIENCE)).isTrue();
        caller.expect(Code.CANCELLED);
    }

    @Test
    void aServerThatStopsReadingMeetsTheWriteTimeout() throws Exception {
        rig.echo.bidi = out -> {
            out.disableAutoRequest();
            return observer(_ -> {}, () -> {});
        };
        Caller caller = open(
                rig.channel(rig.client(
                        Client.builder().writeTimeout(Duration.ofMillis(200)),
                        rig.serve().port())),
                BIDI);
        rig.endings.awaitStart();
        IntStream.range(0, 300).forEach(_ -> caller.send("a".repeat(50_000)));
        assertThat(caller.end().expect(Code.UNAVAILABLE)).contains("writeTimeout");
        rig.endings.expect("cancel");
    }

    @Test
    void noThreadOutlivesItsCall(@TempDir Path folder) throws Exception {
        Channel channel = rig.connect(Pairing.OURS);
        open(channel, BIDI).send("a").end().expect(Code.OK);
        open(channel, BIDI).send("a").awaitReplies(1).cancel();
        deaf(channel, SERVER_STREAM).send("abc").end().cancel();
        rig.echo.clientStream = out -> observer(_ -> answer(out, "early"), () -> {});
        open(channel, CLIENT_STREAM).send("a").expect(Code.OK);
        Path dump = folder.resolve("threads");
        eventually().untilAsserted(() -> {
            Files.deleteIfExists(dump);
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            assertThat(Files.readAllLines(dump))
                    .noneMatch(
                            line -> line.matches(".*dev\\.treadle\\.grpc\\.(Out|ChannelCall|ServedCall|Callbacks).*"));
        });
    }

    @Test
    void aChannelNeedsABaseUri() {
        try (Client client = Client.builder().build()) {
            assertThatThrownBy(() -> Grpc.channel(client)).hasMessageContaining("baseUri");
        }
    }
}
