package dev.treadle.benchmarks.vertx;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;

/** Serves the routes on the port given as the first argument: native transport, one verticle per core. */
public final class VertxServer {
    private VertxServer() {}

    public static void main(String[] args) {
        int cores = Runtime.getRuntime().availableProcessors();
        start().deployVerticle(() -> new Routes(args), new DeploymentOptions().setInstances(cores))
                .await();
    }

    static Vertx start() {
        int cores = Runtime.getRuntime().availableProcessors();
        Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(cores).setPreferNativeTransport(true));
        if (!vertx.isNativeTransportEnabled()) {
            throw new IllegalStateException("no native transport", vertx.unavailableNativeTransportCause());
        }
        return vertx;
    }
}
