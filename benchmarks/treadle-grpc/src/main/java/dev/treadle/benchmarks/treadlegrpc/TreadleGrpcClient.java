package dev.treadle.benchmarks.treadlegrpc;

import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.grpcservice.Echo;
import dev.treadle.client.Client;
import dev.treadle.grpc.Grpc;
import java.io.IOException;

/** Calls {@link Echo} through a channel on Treadle's client. */
public final class TreadleGrpcClient {
    private TreadleGrpcClient() {}

    public static void main(String[] args) throws IOException {
        Callers.serve(
                args,
                calls -> Echo.caller(
                        Grpc.channel(Client.builder().baseUri(calls.origin()).build())));
    }
}
