package dev.treadle.benchmarks.treadlegrpc;

import dev.treadle.benchmarks.common.Work;
import dev.treadle.benchmarks.grpcservice.Echo;
import dev.treadle.grpc.Grpc;
import dev.treadle.server.Server;

/** Serves {@link Echo} on the port given as the first argument. */
public final class TreadleGrpcServer {
    private TreadleGrpcServer() {}

    public static void main(String[] args) throws Exception {
        try (Server server = Server.builder()
                .host(Work.HOST)
                .port(Integer.parseInt(args[0]))
                .handler(Grpc.routes(new Echo()))
                .start()) {
            server.await();
        }
    }
}
