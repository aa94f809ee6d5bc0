package dev.treadle.benchmarks.grpcjava;

import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.common.Work;
import dev.treadle.benchmarks.grpcservice.Echo;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;

/** Calls {@link Echo} through one Netty channel. */
public final class GrpcJavaClient {
    private GrpcJavaClient() {}

    public static void main(String[] args) throws IOException {
        EventLoops.configure();
        Callers.serve(
                args,
                _ -> Echo.caller(NettyChannelBuilder.forAddress(Work.HOST, Work.backendPort())
                        .usePlaintext()
                        .directExecutor()
                        .disableRetry()
                        .build()));
    }
}
