package dev.treadle.benchmarks.grpcjava;

import io.grpc.netty.shaded.io.netty.channel.epoll.Epoll;

/** The loops that grpc-java makes for itself. */
final class EventLoops {
    private EventLoops() {}

    /** Native, and one per core where the default is two. This must come before any other use of Netty. */
    static void configure() {
        int cores = Runtime.getRuntime().availableProcessors();
        System.setProperty("io.grpc.netty.shaded.io.netty.eventLoopThreads", Integer.toString(cores));
        Epoll.ensureAvailability();
    }
}
