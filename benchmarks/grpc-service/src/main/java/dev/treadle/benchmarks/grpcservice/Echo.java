package dev.treadle.benchmarks.grpcservice;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import dev.treadle.benchmarks.common.Caller;
import dev.treadle.benchmarks.common.Work;
import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;

/** Sends a message back once or many times. It is what protoc would generate, written on a stock message. */
public final class Echo implements BindableService {
    private static final MethodDescriptor<BytesValue, BytesValue> ONCE = method("Once", MethodType.UNARY);
    private static final MethodDescriptor<BytesValue, BytesValue> REPEAT =
            method("Repeat", MethodType.SERVER_STREAMING);

    /** Calls as a blocking stub does. */
    public static Caller caller(Channel channel) {
        ByteString hello = ByteString.copyFromUtf8(Work.HELLO);
        return Caller.blocking(() -> {
            BytesValue reply = ClientCalls.blockingUnaryCall(channel, ONCE, CallOptions.DEFAULT, BytesValue.of(hello));
            if (!reply.getValue().equals(hello)) {
                throw new IllegalStateException("the reply was " + reply);
            }
        });
    }

    @Override
    public ServerServiceDefinition bindService() {
        return ServerServiceDefinition.builder(Work.GRPC_SERVICE)
                .addMethod(ONCE, ServerCalls.asyncUnaryCall((message, replies) -> send(message, 1, replies)))
                .addMethod(
                        REPEAT,
                        ServerCalls.asyncServerStreamingCall(
                                (message, replies) -> send(message, Work.GRPC_REPEATS, replies)))
                .build();
    }

    private static void send(BytesValue message, int times, StreamObserver<BytesValue> replies) {
        for (int i = 0; i < times; i++) {
            replies.onNext(message);
        }
        replies.onCompleted();
    }

    private static MethodDescriptor<BytesValue, BytesValue> method(String name, MethodType type) {
        var marshaller = ProtoUtils.marshaller(BytesValue.getDefaultInstance());
        return MethodDescriptor.newBuilder(marshaller, marshaller)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(Work.GRPC_SERVICE, name))
                .setType(type)
                .build();
    }
}
