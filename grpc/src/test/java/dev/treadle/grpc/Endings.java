package dev.treadle.grpc;

import static dev.treadle.grpc.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Notes how each call that a server starts is ended. */
final class Endings implements ServerInterceptor {
    final List<List<String>> calls = new CopyOnWriteArrayList<>();

    @Override
    public <I, O> ServerCall.Listener<I> interceptCall(
            ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
        ServerCall.Listener<I> listener = next.startCall(call, headers);
        List<String> ends = new CopyOnWriteArrayList<>();
        calls.add(ends);
        return new SimpleForwardingServerCallListener<>(listener) {
            @Override
            public void onComplete() {
                ends.add("complete");
                super.onComplete();
            }

            @Override
            public void onCancel() {
                ends.add("cancel");
                super.onCancel();
            }
        };
    }

    void awaitStart() {
        eventually().until(() -> !calls.isEmpty());
    }

    void expect(String... ends) {
        eventually()
                .untilAsserted(() -> assertThat(calls)
                        .containsExactlyElementsOf(Stream.of(ends).map(List::of).toList()));
    }
}
