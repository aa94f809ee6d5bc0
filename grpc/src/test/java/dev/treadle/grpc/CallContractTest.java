package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.BIDI;
import static dev.treadle.grpc.Caller.CLIENT_STREAM;
import static dev.treadle.grpc.Caller.SERVER_STREAM;
import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Caller.open;
import static dev.treadle.grpc.Caller.unary;
import static dev.treadle.grpc.Echo.answer;
import static dev.treadle.grpc.Echo.ask;
import static dev.treadle.grpc.Echo.observer;
import static dev.treadle.grpc.Echo.reply;
import static dev.treadle.grpc.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Any;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.Status.Code;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What calls carry, whoever is on the other side. */
@ParameterizedClass
@EnumSource(Pairing.class)
class CallContractTest {
    private static final Metadata.Key<String> TEXT = Metadata.Key.of("x-text", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<String> ENCODING =
            Metadata.Key.of("grpc-encoding", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<byte[]> BYTES = Metadata.Key.of("x-bytes-bin", Metadata.BINARY_BYTE_MARSHALLER);

    @RegisterExtension
    final Rig rig = new Rig();

    @Parameter
    Pairing pairing;

    @Test
    void allFourCallTypesWork() throws Exception {
        Channel channel = rig.connect(pairing);
        assertThat(unary(channel, "").text()).isEmpty();
        assertThat(open(channel, SERVER_STREAM).send("abc").end().text()).isEqualTo("a|b|c");
        assertThat(open(channel, CLIENT_STREAM).send("a").send("b").end().text())
                .isEqualTo("ab");
        assertThat(open(channel, BIDI)
                        .send("a")
                        .awaitReplies(1)
                        .send("€")
                        .awaitReplies(2)
                        .end()
                        .text())
                .isEqualTo("a|€");
        assertThat(open(channel, BIDI).end().text()).isEmpty();
        rig.endings.expect("complete", "complete", "complete", "complete", "complete");
    }

    @Test
    void everyKindOfStubWorks() throws Exception {
        Channel channel = rig.connect(pairing);
        var blocking = SimpleServiceGrpc.newBlockingStub(channel);
        assertThat(blocking.unaryRpc(ask("a"))).isEqualTo(reply("a"));
        assertThat(blocking.serverStreamingRpc(ask("ab"))).toIterable().containsExactly(reply("a"), reply("b"));
        assertThat(result(SimpleServiceGrpc.newFutureStub(channel).unaryRpc(ask("a"))))
                .isEqualTo(reply("a"));

        CompletableFuture<SimpleResponse> joined = new CompletableFuture<>();
        StreamObserver<SimpleRequest> async = SimpleServiceGrpc.newStub(channel)
                .clientStreamingRpc(new StreamObserver<>() {
                    private SimpleResponse only;

                    @Override
                    public void onNext(SimpleResponse value) {
                        only = value;
                    }

                    @Override
                    public void onError(Throwable failure) {
                        joined.completeExceptionally(failure);
                    }

                    @Override
                    public void onCompleted() {
                        joined.complete(only);
                    }
                });
        async.onNext(ask("a"));
        async.onNext(ask("b"));
        async.onCompleted();
        assertThat(result(joined)).isEqualTo(reply("ab"));

        var second = SimpleServiceGrpc.newBlockingV2Stub(channel);
        assertThat(second.unaryRpc(ask("a"))).isEqualTo(reply("a"));
        var bidi = second.bidiStreamingRpc();
        for (String text : List.of("a", "b".repeat(200_000), "c")) {
            assertThat(bidi.write(ask(text))).isTrue();
            assertThat(bidi.read()).isEqualTo(reply(text));
        }
        bidi.halfClose();
        assertThat(bidi.read()).isNull();
    }

    /** Sends all of a request's metadata back, in the head and in the trailers. */
    private static final class Mirror implements ServerInterceptor {
        @Override
        public <I, O> ServerCall.Listener<I> interceptCall(
                ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
            return next.startCall(
                    new SimpleForwardingServerCall<>(call) {
                        @Override
                        public void sendHeaders(Metadata own) {
                            own.merge(headers, Set.of(TEXT, BYTES));
                            super.sendHeaders(own);
                        }

                        @Override
                        public void close(Status status, Metadata own) {
                            own.merge(headers, Set.of(TEXT, BYTES));
                            super.close(status, own);
                        }
                    },
                    headers);
        }
    }

    @Test
    void metadataKeepsItsRepeatsOrderAndBytes() throws Exception {
        byte[][] values = {{0, -1, ','}, {}, {1}, {1, 2}};
        Metadata sent = new Metadata();
        Stream.of("b", "a, c", "", "b").forEach(text -> sent.put(TEXT, text));
        Stream.of(values).forEach(bytes -> sent.put(BYTES, bytes));
        Caller caller = new Caller(rig.connect(pairing, new Mirror()), UNARY, CallOptions.DEFAULT).start(sent);
        caller.listen().send("a").end().expect(Code.OK);
        for (Metadata received : List.of(result(caller.headers), caller.trailers)) {
            assertThat(received.getAll(TEXT)).containsExactly("b", "a, c", "", "b");
            assertThat(received.getAll(BYTES)).containsExactly(values);
        }
    }

    @Test
    void statusDetailsArriveWithOrWithoutMessagesBeforeThem() throws Exception {
        com.google.rpc.Status rich = com.google.rpc.Status.newBuilder()
                .setCode(Code.NOT_FOUND.value())
                .setMessage("no such order")
                .addDetails(Any.pack(reply("detail")))
                .build();
        rig.echo.serverStream = (text, out) -> {
            text.chars().forEach(_ -> out.onNext(reply("row")));
            out.onError(StatusProto.toStatusRuntimeException(rich));
        };
        Channel channel = rig.connect(pairing);
        for (String text : List.of("", "ab")) {
            Caller caller = open(channel, SERVER_STREAM).send(text).end();
            assertThat(caller.expect(Code.NOT_FOUND)).isEqualTo("no such order");
            assertThat(StatusProto.fromStatusAndTrailers(caller.status(), caller.trailers))
                    .isEqualTo(rich);
            assertThat(caller.replies).hasSize(text.length());
        }
    }

    @Test
    void everyCodeAndOddDescriptionsArriveIntact() throws Exception {
        rig.echo.unary = (text, out) -> out.onError(Code.valueOf(text.substring(0, text.indexOf(':')))
                .toStatus()
                .withDescription(text.substring(text.indexOf(':') + 1))
                .asException());
        Channel channel = rig.connect(pairing);
        for (Code code : EnumSet.complementOf(EnumSet.of(Code.OK))) {
            assertThat(unary(channel, code + ":why").expect(code)).isEqualTo("why");
        }
        for (String odd : List.of("100%", "%41", "a\r\nb: c\t\0\177", "é€😈", "x".repeat(5000))) {
            assertThat(unary(channel, "ABORTED:" + odd).expect(Code.ABORTED)).isEqualTo(odd);
        }
    }

    @Test
    void gzipWorksBothWaysAndForEachMessageOrNot() throws Exception {
        rig.echo.bidi = out -> {
            out.setCompression("gzip");
            return observer(
                    text -> {
                        out.setMessageCompression(!text.startsWith("plain"));
                        out.onNext(reply(text));
                    },
                    out::onCompleted);
        };
        String large = "a".repeat(300_000);
        Caller caller = new Caller(rig.connect(pairing), BIDI, CallOptions.DEFAULT.withCompression("gzip"))
                .start(new Metadata());
        caller.listen().send(large).send("").call.setMessageCompression(false);
        assertThat(caller.send("plain").end().text()).isEqualTo(large + "||plain");
        assertThat(result(caller.headers).get(ENCODING)).isEqualTo("gzip");
    }

    @Test
    void largeMessagesAreEchoed() throws Exception {
        Channel channel = rig.connect(pairing);
        for (int size : new int[] {3 << 20, 8 << 20, 1}) {
            String text = "a".repeat(size);
            assertThat(unary(channel, text).text().equals(text)).isTrue();
        }
    }

    @Test
    void aReplyPastTheClientsLimitIsRefusedEvenIfItIsSmallOnTheWire() throws Exception {
        rig.echo.unary = (text, out) -> {
            out.setCompression(text);
            answer(out, "a".repeat(100_000));
        };
        Channel channel = rig.connect(pairing);
        // The peer reports a message that inflates past its limit as a cancellation.
        for (String encoding : pairing == Pairing.PEER_CLIENT ? List.of("identity") : List.of("identity", "gzip")) {
            String why = unary(channel, CallOptions.DEFAULT.withMaxInboundMessageSize(50_000), encoding)
                    .expect(Code.RESOURCE_EXHAUSTED);
            assertThat(why).contains(pairing == Pairing.PEER_CLIENT ? "50000" : "50000 bytes (maxInboundMessageSize)");
        }
    }

    @Test
    void aServiceCanAnswerLaterFromAnotherThread() throws Exception {
        CompletableFuture<StreamObserver<SimpleResponse>> waiting = new CompletableFuture<>();
        rig.echo.unary = (_, out) -> waiting.complete(out);
        Caller caller = unary(rig.connect(pairing), "a");
        answer(result(waiting), "later");
        assertThat(caller.text()).isEqualTo("later");
        rig.endings.expect("complete");
    }

    @Test
    void aServiceCanEndAStreamThatItsClientLeavesOpen() throws Exception {
        CompletableFuture<StreamObserver<SimpleResponse>> waiting = new CompletableFuture<>();
        rig.echo.bidi = out -> observer(_ -> waiting.complete(out), () -> {});
        Caller caller = open(rig.connect(pairing), BIDI).send("a");
        answer(result(waiting), "bye");
        assertThat(caller.text()).isEqualTo("bye");
        assertThat(caller.send("too late").call.isReady()).isFalse();
        rig.endings.expect("complete");
    }

    @Test
    void anUnknownServiceOrMethodIsUnimplemented() throws Exception {
        Channel channel = rig.connect(pairing);
        for (String name : List.of("no.Such/Method", SimpleServiceGrpc.SERVICE_NAME + "/Missing")) {
            open(channel, UNARY.toBuilder().setFullMethodName(name).build())
                    .send("a")
                    .end()
                    .expect(Code.UNIMPLEMENTED);
            open(channel, BIDI.toBuilder().setFullMethodName(name).build()).expect(Code.UNIMPLEMENTED);
        }
    }

    @Test
    void callsPassThroughTheReverseProxy() throws Exception {
        Server proxy = rig.start(
                rig.client(rig.serve(pairing)).withVersion(Version.HTTP_2).longLived()::open);
        Channel channel = pairing == Pairing.OURS ? rig.channel(proxy.port()) : rig.peerChannel(proxy.port());
        assertThat(unary(channel, "a").text()).isEqualTo("a");
        assertThat(open(channel, BIDI).send("a").awaitReplies(1).send("b").end().text())
                .isEqualTo("a|b");
        rig.echo.unary =
                (_, out) -> out.onError(Status.NOT_FOUND.withDescription("gone").asException());
        assertThat(unary(channel, "a").expect(Code.NOT_FOUND)).isEqualTo("gone");
        rig.echo.clientStream = out -> observer(_ -> answer(out, "early"), () -> {});
        assertThat(open(channel, CLIENT_STREAM).send("a").text()).isEqualTo("early");
        open(channel, BIDI).send("a").awaitReplies(1).cancel();
        rig.endings.expect("complete", "complete", "complete", "complete", "cancel");
    }
}
