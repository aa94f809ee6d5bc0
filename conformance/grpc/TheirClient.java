package io.grpc.testing.integration;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.testing.TlsTesting;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Runs grpc-java's interop client, and on its Netty channel the tests that the client has no name for. Takes the
 * arguments of {@link Trial#runAll}.
 */
public final class TheirClient {
    /** A policy of their client that keeps the server's load reports. */
    private static final String ORCA_CONFIG = """
            {"loadBalancingConfig": [{"test_backend_metrics_load_balancer": {}}]}""";

    public static void main(String[] args) throws InterruptedException {
        Trial.runAll(List.of(args), trial -> {
            if (Arrays.stream(TestCases.values()).anyMatch(known -> known.name().equalsIgnoreCase(trial.name()))) {
                runClient(trial);
            } else {
                runTest(trial);
            }
        });
    }

    private static void runClient(Trial trial) throws Exception {
        TestServiceClient.main(new String[] {
            "--server_host=127.0.0.1",
            "--server_port=" + trial.port(),
            "--use_tls=" + trial.tls(),
            "--use_test_ca=true",
            "--test_case=" + trial.name(),
            "--service_config_json=" + (trial.name().startsWith("orca_") ? ORCA_CONFIG : "{}"),
            "--soak_iterations=" + ChannelCases.SOAK_CALLS,
            "--soak_per_iteration_max_acceptable_latency_ms=" + ChannelCases.SOAK_SECONDS * 1000,
            "--soak_overall_timeout_seconds=" + ChannelCases.SOAK_SECONDS
        });
    }

    private static void runTest(Trial trial) throws Exception {
        new ChannelCases(NettyChannelBuilder.forAddress("127.0.0.1", trial.port(), credentials(trial))
                        .flowControlWindow(AbstractInteropTest.TEST_FLOW_CONTROL_WINDOW)
                        .maxInboundMessageSize(AbstractInteropTest.MAX_MESSAGE_SIZE)::build)
                .run(trial.name());
    }

    private static ChannelCredentials credentials(Trial trial) throws IOException {
        return trial.tls()
                ? TlsChannelCredentials.newBuilder()
                        .trustManager(TlsTesting.loadCert("ca.pem"))
                        .build()
                : InsecureChannelCredentials.create();
    }
}
