package dev.treadle.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.util.function.Consumer;

/** A stock service that echoes, unless a test gives it something else to do. */
final class Echo extends SimpleServiceGrpc.SimpleServiceImplBase {
    interface Single {
        void run(String request, ServerCallStreamObserver<SimpleResponse> out) throws Exception;
    }

    interface Streamed {
        StreamObserver<SimpleRequest> open(ServerCallStreamObserver<SimpleResponse> out);
    }

    volatile Single unary = (text, out) -> answer(out, text);

    volatile Single serverStream = (text, out) -> {
        text.chars().forEach(c -> out.onNext(reply(Character.toString(c))));
        out.onCompleted();
    };

    volatile Streamed clientStream = out -> {
        StringBuilder all = new StringBuilder();
        return observer(all::append, () -> answer(out, all.toString()));
    };

    volatile Streamed bidi = out -> observer(text -> out.onNext(reply(text)), out::onCompleted);

    static SimpleRequest ask(String text) {
        return SimpleRequest.newBuilder().setRequestMessage(text).build();
    }

    static SimpleResponse reply(String text) {
        return SimpleResponse.newBuilder().setResponseMessage(text).build();
    }

    static void answer(StreamObserver<SimpleResponse> out, String text) {
        out.onNext(reply(text));
        out.onCompleted();
    }

    static StreamObserver<SimpleRequest> observer(Consumer<String> each, Runnable end) {
        return new StreamObserver<>() {
            @Override
            public void onNext(SimpleRequest request) {
                each.accept(request.getRequestMessage());
            }

            @Override
            public void onError(Throwable failure) {}

            @Override
            public void onCompleted() {
                end.run();
            }
        };
    }

    private static void run(Single method, SimpleRequest request, StreamObserver<SimpleResponse> out) {
        try {
            method.run(request.getRequestMessage(), (ServerCallStreamObserver<SimpleResponse>) out);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void unaryRpc(SimpleRequest request, StreamObserver<SimpleResponse> out) {
        run(unary, request, out);
    }

    @Override
    public void serverStreamingRpc(SimpleRequest request, StreamObserver<SimpleResponse> out) {
        run(serverStream, request, out);
    }

    @Override
    public StreamObserver<SimpleRequest> clientStreamingRpc(StreamObserver<SimpleResponse> out) {
        return clientStream.open((ServerCallStreamObserver<SimpleResponse>) out);
    }

    @Override
    public StreamObserver<SimpleRequest> bidiStreamingRpc(StreamObserver<SimpleResponse> out) {
        return bidi.open((ServerCallStreamObserver<SimpleResponse>) out);
    }
}
