package dev.treadle.benchmarks.grpcjava;

import dev.treadle.benchmarks.common.Work;
import dev.treadle.benchmarks.grpcservice.Echo;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;

/**
 * Serves {@link Echo} on the port given as the first argument. Calls run on the event loop, or with the property {@code
 * virtualThreads} on those.
 */
public final class GrpcJavaServer {
    private GrpcJavaServer() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        EventLoops.configure();
        var address = new InetSocketAddress(InetAddress.ofLiteral(Work.HOST), Integer.parseInt(args[0]));
        NettyServerBuilder server = NettyServerBuilder.forAddress(address).addService(new Echo());
        if (Boolean.getBoolean("virtualThreads")) {
            server.executor(Executors.newVirtualThreadPerTaskExecutor());
        } else {
            server.directExecutor();
        }
        server.build().start().awaitTermination();
    }
}
