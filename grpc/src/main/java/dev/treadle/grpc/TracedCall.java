package dev.treadle.grpc;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.List;

/** Tells the stream tracers in a call's options of its headers, messages and status. It does not know their sizes. */
final class TracedCall<I, O> extends SimpleForwardingClientCall<I, O> {
    private static final long UNKNOWN_SIZE = -1;

    private final CallOptions options;
    private List<ClientStreamTracer> tracers = List.of();
    private int sent;

    TracedCall(ClientCall<I, O> call, CallOptions options) {
        super(call);
        this.options = options;
    }

    @Override
    public void start(Listener<O> listener, Metadata headers) {
        var info = ClientStreamTracer.StreamInfo.newBuilder()
                .setCallOptions(options)
                .build();
        tracers = options.getStreamTracerFactories().stream()
                .map(factory -> factory.newClientStreamTracer(info, headers))
                .toList();
        for (ClientStreamTracer tracer : tracers) {
            tracer.streamCreated(Attributes.EMPTY, headers);
            tracer.outboundHeaders();
        }
        super.start(new TracedListener(listener), headers);
    }

    @Override
    public void sendMessage(I message) {
        for (ClientStreamTracer tracer : tracers) {
            tracer.outboundMessage(sent);
            tracer.outboundMessageSent(sent, UNKNOWN_SIZE, UNKNOWN_SIZE);
        }
        sent++;
        super.sendMessage(message);
    }

    private final class TracedListener extends SimpleForwardingClientCallListener<O> {
        private int received;

        TracedListener(Listener<O> listener) {
            super(listener);
        }

        @Override
        public void onHeaders(Metadata headers) {
            tracers.forEach(tracer -> tracer.inboundHeaders(headers));
            super.onHeaders(headers);
        }

        @Override
        public void onMessage(O message) {
            for (ClientStreamTracer tracer : tracers) {
                tracer.inboundMessage(received);
                tracer.inboundMessageRead(received, UNKNOWN_SIZE, UNKNOWN_SIZE);
            }
            received++;
            super.onMessage(message);
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            tracers.forEach(tracer -> tracer.streamClosed(status));
            super.onClose(status, trailers);
        }
    }
}
