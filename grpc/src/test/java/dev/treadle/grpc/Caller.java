package dev.treadle.grpc;

import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.Status.Code;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** One call from a client's side, and what has come on it. */
final class Caller extends ClientCall.Listener<SimpleResponse> {
    static final MethodDescriptor<SimpleRequest, SimpleResponse> UNARY = SimpleServiceGrpc.getUnaryRpcMethod();
    static final MethodDescriptor<SimpleRequest, SimpleResponse> SERVER_STREAM =
            SimpleServiceGrpc.getServerStreamingRpcMethod();
    static final MethodDescriptor<SimpleRequest, SimpleResponse> CLIENT_STREAM =
            SimpleServiceGrpc.getClientStreamingRpcMethod();
    static final MethodDescriptor<SimpleRequest, SimpleResponse> BIDI = SimpleServiceGrpc.getBidiStreamingRpcMethod();

    final ClientCall<SimpleRequest, SimpleResponse> call;
    final Queue<String> replies = new ConcurrentLinkedQueue<>();
    final CompletableFuture<Metadata> headers = new CompletableFuture<>();
    private final CompletableFuture<Status> status = new CompletableFuture<>();
    volatile Metadata trailers;
    volatile Runnable whenReady = () -> {};
    volatile Runnable whenReplied = () -> {};

    /** It is not started. */
    Caller(Channel channel, MethodDescriptor<SimpleRequest, SimpleResponse> method, CallOptions options) {
        call = channel.newCall(method, options);
    }

    /** A started call that asks for no reply yet. */
    static Caller deaf(Channel channel, MethodDescriptor<SimpleRequest, SimpleResponse> method) {
        return new Caller(channel, method, CallOptions.DEFAULT).start(new Metadata());
    }

    static Caller open(Channel channel, MethodDescriptor<SimpleRequest, SimpleResponse> method) {
        return deaf(channel, method).listen();
    }

    static Caller unary(Channel channel, String text) {
        return unary(channel, CallOptions.DEFAULT, text);
    }

    static Caller unary(Channel channel, CallOptions options, String text) {
        return new Caller(channel, UNARY, options)
                .start(new Metadata())
                .listen()
                .send(text)
                .end();
    }

    static CallOptions within(long millis) {
        return CallOptions.DEFAULT.withDeadlineAfter(millis, MILLISECONDS);
    }

    Caller start(Metadata metadata) {
        call.start(this, metadata);
        return this;
    }

    Caller listen() {
        call.request(Integer.MAX_VALUE);
        return this;
    }

    Caller send(String text) {
        call.sendMessage(Echo.ask(text));
        return this;
    }

    Caller end() {
        call.halfClose();
        return this;
    }

    Caller cancel() {
        call.cancel("enough", null);
        return this;
    }

    Caller awaitReplies(int count) {
        eventually().until(() -> replies.size() >= count);
        return this;
    }

    Status status() throws Exception {
        return result(status);
    }

    /** Waits for the end, and returns its description. */
    String expect(Code code) throws Exception {
        assertThat(status().getCode()).as("%s", status()).isEqualTo(code);
        return status().getDescription();
    }

    /** Waits for an OK, and returns the replies with a bar between them. */
    String text() throws Exception {
        expect(Code.OK);
        return String.join("|", replies);
    }

    @Override
    public void onHeaders(Metadata metadata) {
        headers.complete(metadata);
    }

    @Override
    public void onMessage(SimpleResponse message) {
        replies.add(message.getResponseMessage());
        whenReplied.run();
    }

    @Override
    public void onReady() {
        whenReady.run();
    }

    @Override
    public void onClose(Status end, Metadata metadata) {
        trailers = metadata;
        status.complete(end);
    }
}
