package dev.treadle.grpc;

import io.grpc.Context;
import io.grpc.InternalServer;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What the stock reflection service asks for the services of its server. It has no life of its own. */
final class ServiceList extends io.grpc.Server {
    private final List<ServerServiceDefinition> services;

    ServiceList(List<ServerServiceDefinition> services) {
        this.services = services;
    }

    /** The context from which those of calls descend. */
    Context context() {
        return Context.ROOT.withValue(InternalServer.SERVER_CONTEXT_KEY, this);
    }

    /** Whether a context descends from that of a call which is being served. */
    static boolean isServing(Context context) {
        return InternalServer.SERVER_CONTEXT_KEY.get(context) instanceof ServiceList;
    }

    @Override
    public List<ServerServiceDefinition> getServices() {
        return services;
    }

    @Override
    public List<ServerServiceDefinition> getImmutableServices() {
        return services;
    }

    @Override
    public io.grpc.Server start() {
        throw notAServer();
    }

    @Override
    public io.grpc.Server shutdown() {
        throw notAServer();
    }

    @Override
    public io.grpc.Server shutdownNow() {
        throw notAServer();
    }

    @Override
    public boolean isShutdown() {
        return false;
    }

    @Override
    public boolean isTerminated() {
        return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        throw notAServer();
    }

    @Override
    public void awaitTermination() {
        throw notAServer();
    }

    private static UnsupportedOperationException notAServer() {
        return new UnsupportedOperationException("start and stop Treadle's own Server");
    }
}
