package io.grpc.testing.integration;

import dev.treadle.grpc.Grpc;
import dev.treadle.http.Router;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import dev.treadle.tls.Tls;
import io.grpc.ServerInterceptors;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.grpc.services.MetricRecorder;
import io.grpc.xds.orca.OrcaMetricReportingServerInterceptor;
import io.grpc.xds.orca.OrcaServiceImpl;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Serves grpc-java's stock services from Treadle, on a cleartext port and a TLS one. Takes a chain and its key. */
public final class OurServer {
    public static void main(String[] args) throws IOException {
        Listener any = Listener.tcp("127.0.0.1", 0);
        Server server = Server.builder()
                .listener(any)
                .listener(any.withTls(
                        Tls.builder().pem(Path.of(args[0]), Path.of(args[1])).build()))
                .handler(services())
                .exitDelay(Duration.ZERO)
                .start();
        System.out.println(server.addresses().stream()
                .map(address -> Integer.toString(((InetSocketAddress) address).getPort()))
                .collect(Collectors.joining(" ", "ready ", "")));
    }

    private static Router services() {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        MetricRecorder load = MetricRecorder.newInstance();
        return Grpc.builder()
                .interceptor(OrcaMetricReportingServerInterceptor.create(load))
                .service(ServerInterceptors.intercept(new TestServiceImpl(timer, load), TestServiceImpl.interceptors()))
                .service(OrcaServiceImpl.createService(timer, load, 1, TimeUnit.SECONDS))
                .service(new HealthStatusManager().getHealthService())
                .service(ProtoReflectionServiceV1.newInstance())
                .build();
    }
}
