package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.BIDI;
import static dev.treadle.grpc.Caller.CLIENT_STREAM;
import static dev.treadle.grpc.Caller.SERVER_STREAM;
import static dev.treadle.grpc.Caller.deaf;
import static dev.treadle.grpc.Caller.open;
import static dev.treadle.grpc.Echo.answer;
import static dev.treadle.grpc.Echo.ask;
import static dev.treadle.grpc.Echo.observer;
import static dev.treadle.grpc.Echo.reply;
import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.inBackground;
import static dev.treadle.grpc.Waits.result;
import static dev.treadle.grpc.Waits.stalled;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Metadata;
import io.grpc.Status.Code;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Flow control, whoever is on the other side. The peer never holds its own sender back. */
class FlowContractTest {
    private static final String PART = "a".repeat(32 * 1024);

    /** Far more than any window holds. */
    private static final int PARTS = 600;

    @RegisterExtension
    final Rig rig = new Rig();

    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger received = new AtomicInteger();
    private final CompletableFuture<ServerCallStreamObserver<SimpleResponse>> served = new CompletableFuture<>();

    /** Counts the messages that the test asks for. */
    private StreamObserver<SimpleRequest> count(ServerCallStreamObserver<SimpleResponse> out) {
        out.disableAutoRequest();
        served.complete(out);
        return observer(_ -> received.incrementAndGet(), () -> answer(out, received.toString()));
    }

    @ParameterizedTest
    @EnumSource(names = {"OURS", "PEER_CLIENT"})
    void aServiceThatSendsBlindlyIsHeldBack(Pairing pairing) throws Exception {
        rig.echo.serverStream = (_, out) -> {
            while (sent.incrementAndGet() <= PARTS) {
                out.onNext(reply(PART));
            }
            out.onCompleted();
        };
        Caller caller = deaf(rig.connect(pairing), SERVER_STREAM).send("").end();
        assertThat(stalled(sent::get)).isLessThan(PARTS / 2);
        caller.listen().expect(Code.OK);
        assertThat(caller.replies.size()).isEqualTo(PARTS);
    }

    @ParameterizedTest
    @EnumSource(names = {"OURS", "PEER_SERVER"})
    void aClientThatSendsBlindlyIsHeldBack(Pairing pairing) throws Exception {
        rig.echo.clientStream = this::count;
        Caller caller = open(rig.connect(pairing), CLIENT_STREAM);
        Future<Caller> sender = inBackground(() -> {
            while (sent.incrementAndGet() <= PARTS) {
                caller.send(PART);
            }
            return caller.end();
        });
        result(served);
        assertThat(stalled(sent::get)).isLessThan(PARTS / 2);
        result(served).request(PARTS);
        assertThat(result(sender).text()).isEqualTo(Integer.toString(PARTS));
    }

    @ParameterizedTest
    @EnumSource
    void aServiceThatAsksIsToldOfASlowClientAndNeverWaits(Pairing pairing) throws Exception {
        AtomicInteger readies = new AtomicInteger();
        rig.echo.bidi = out -> {
            out.setOnReadyHandler(readies::incrementAndGet);
            return count(out);
        };
        Caller caller = deaf(rig.connect(pairing), BIDI);
        var out = result(served);
        stalled(() -> {
            while (out.isReady()) {
                out.onNext(reply(sent.getAndIncrement() + PART));
            }
            return sent.get();
        });
        int before = readies.get();
        caller.listen().awaitReplies(sent.get());
        eventually().until(() -> out.isReady() && readies.get() > before);
        out.onNext(reply("last"));
        out.onCompleted();
        caller.expect(Code.OK);
        assertThat(caller.replies.stream().map(text -> text.replace(PART, "")))
                .containsExactlyElementsOf(
                        Stream.concat(IntStream.range(0, sent.get()).mapToObj(Integer::toString), Stream.of("last"))
                                .toList());
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void aClientThatSendsWhileReadyKeepsReadingItsEchoes(Pairing pairing) throws Exception {
        Caller caller = new Caller(rig.connect(pairing), BIDI, CallOptions.DEFAULT);
        String text = "a".repeat(2000);
        int count = 6000;
        caller.whenReplied = () -> caller.call.request(1);
        caller.whenReady = () -> {
            while (sent.get() < count && caller.call.isReady()) {
                caller.send(text);
                if (sent.incrementAndGet() == count) {
                    caller.end();
                }
            }
        };
        caller.start(new Metadata()).call.request(1);
        caller.expect(Code.OK);
        assertThat(caller.replies.size()).isEqualTo(count);
    }

    @ParameterizedTest
    @EnumSource
    void aTimedWriteTimesOutWhileTheServiceIsNotReading(Pairing pairing) throws Exception {
        rig.echo.bidi = this::count;
        var call = SimpleServiceGrpc.newBlockingV2Stub(rig.connect(pairing)).bidiStreamingRpc();
        call.write(ask(PART));
        assertThatThrownBy(() -> {
                    for (int i = 0; i < PARTS; i++) {
                        call.write(ask(PART), 100, MILLISECONDS);
                    }
                })
                .isInstanceOf(TimeoutException.class);
        call.cancel("enough", null);
    }

    @ParameterizedTest
    @EnumSource
    void messagesArriveOnlyAsTheyAreAskedFor(Pairing pairing) throws Exception {
        rig.echo.clientStream = this::count;
        Channel channel = rig.connect(pairing);
        Caller upload =
                open(channel, CLIENT_STREAM).send("a").send("b").send("c").end();
        Caller download = deaf(channel, SERVER_STREAM).send("abc").end();
        result(served).request(2);
        download.call.request(2);
        eventually().until(() -> received.get() >= 2);
        assertThat(stalled(
                        () -> received.get() + download.awaitReplies(2).replies.size()))
                .isEqualTo(4);
        result(served).request(1);
        download.call.request(1);
        assertThat(upload.text()).isEqualTo("3");
        assertThat(download.text()).isEqualTo("a|b|c");
    }
}
