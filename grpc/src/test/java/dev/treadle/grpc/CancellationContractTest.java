package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.BIDI;
import static dev.treadle.grpc.Caller.CLIENT_STREAM;
import static dev.treadle.grpc.Caller.SERVER_STREAM;
import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Caller.deaf;
import static dev.treadle.grpc.Caller.open;
import static dev.treadle.grpc.Caller.unary;
import static dev.treadle.grpc.Caller.within;
import static dev.treadle.grpc.Echo.reply;
import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.pass;
import static dev.treadle.grpc.Waits.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status.Code;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Deadlines and cancellation, whoever is on the other side. */
@ParameterizedClass
@EnumSource(Pairing.class)
class CancellationContractTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Parameter
    Pairing pairing;

    private final CompletableFuture<Context> served = new CompletableFuture<>();

    /** Blocks until the call's context is cancelled. */
    private void hang(String text, StreamObserver<SimpleResponse> out) throws InterruptedException {
        CountDownLatch cancelled = new CountDownLatch(1);
        Context.current().addListener(_ -> cancelled.countDown(), Runnable::run);
        served.complete(Context.current());
        pass(cancelled);
    }

    /** A channel that is connected, so that a short deadline is not spent on that. */
    private Channel connected() throws Exception {
        Channel channel = rig.connect(pairing);
        unary(channel, "").expect(Code.OK);
        return channel;
    }

    @Test
    void aDeadlineEndsTheCallOnBothSides() throws Exception {
        Channel channel = connected();
        rig.echo.unary = this::hang;
        unary(channel, within(Waits.ROOMY.toMillis()), "a").expect(Code.DEADLINE_EXCEEDED);
        assertThat(result(served).getDeadline().timeRemaining(MILLISECONDS)).isLessThan(Waits.ROOMY.toMillis());
        rig.endings.expect("complete", "cancel");
    }

    @Test
    @Tag("slow")
    void aDeadlineEndsAStreamThatHasReplied() throws Exception {
        Caller caller = new Caller(connected(), BIDI, within(Waits.ROOMY.toMillis()))
                .start(new Metadata())
                .listen()
                .send("a");
        caller.expect(Code.DEADLINE_EXCEEDED);
        rig.endings.expect("complete", "cancel");
    }

    @Test
    void aCallThatIsLateOrCancelledAlreadyNeverLeaves() throws Exception {
        Channel channel = rig.connect(pairing);
        unary(channel, within(-1), "a").expect(Code.DEADLINE_EXCEEDED);
        Context.CancellableContext context = Context.current().withCancellation();
        context.close();
        context.call(() -> open(channel, BIDI)).expect(Code.CANCELLED);
        unary(channel, "a").expect(Code.OK);
        rig.endings.expect("complete");
    }

    @Test
    void cancellingTheCallersContextCancelsTheServices() throws Exception {
        rig.echo.unary = this::hang;
        Channel channel = rig.connect(pairing);
        Context.CancellableContext context = Context.current().withCancellation();
        Caller caller = context.call(() -> unary(channel, "a"));
        assertThat(result(served).isCancelled()).isFalse();
        context.close();
        caller.expect(Code.CANCELLED);
        rig.endings.expect("cancel");
    }

    @Test
    void aCancelStopsAnEndlessStreamAndLeavesTheConnectionUsable() throws Exception {
        AtomicInteger hooks = new AtomicInteger();
        rig.echo.serverStream = (_, out) -> {
            out.setOnCancelHandler(hooks::incrementAndGet);
            out.setOnReadyHandler(() -> {
                while (out.isReady()) {
                    out.onNext(reply("a".repeat(1000)));
                }
            });
        };
        Channel channel = rig.connect(pairing);
        Caller caller = deaf(channel, SERVER_STREAM).send("").end();
        caller.call.request(3);
        assertThat(caller.awaitReplies(3).cancel().expect(Code.CANCELLED)).isEqualTo("enough");
        assertThat(caller.replies).hasSize(3);
        assertThat(unary(channel, "a").text()).isEqualTo("a");
        rig.endings.expect("cancel", "complete");
        eventually().until(() -> hooks.get() == 1);
    }

    @Test
    void aCancelledUploadNeverPassesForAWholeOne() throws Exception {
        Caller caller = open(rig.connect(pairing), CLIENT_STREAM).send("a");
        rig.endings.awaitStart();
        caller.cancel().expect(Code.CANCELLED);
        rig.endings.expect("cancel");
    }

    /** The rig checks the endings, the permits and the log. */
    @Test
    void cancelsAtAnyMomentLeaveNothingBehind() throws Exception {
        Channel channel = connected();
        for (int round = 0; round < 10; round++) {
            List<Caller> callers = new ArrayList<>();
            for (var method : List.of(UNARY, SERVER_STREAM, CLIENT_STREAM, BIDI)) {
                callers.add(open(channel, method));
                callers.add(open(channel, method).send("abcdef"));
                callers.add(open(channel, method).send("abcdef").end());
                callers.add(new Caller(channel, method, within(round))
                        .start(new Metadata())
                        .listen()
                        .send("abc")
                        .end());
            }
            if (round % 2 == 0) {
                unary(channel, "").expect(Code.OK);
            }
            callers.forEach(Caller::cancel);
            for (Caller caller : callers) {
                assertThat(caller.status().getCode())
                        .as("%s", caller.status())
                        .isIn(Code.OK, Code.CANCELLED, Code.DEADLINE_EXCEEDED);
            }
        }
    }
}
