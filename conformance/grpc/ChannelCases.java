package io.grpc.testing.integration;

import com.google.common.base.CaseFormat;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.function.Supplier;

/** grpc-java's cases, on any channel to a server in another process. */
final class ChannelCases extends AbstractInteropTest {
    static final int SOAK_CALLS = 20;
    /** For a call, and for all of them: so long that a busy machine does not fail the case. */
    static final int SOAK_SECONDS = 50;

    private final Supplier<ManagedChannel> channels;

    ChannelCases(Supplier<ManagedChannel> channels) {
        this.channels = channels;
    }

    /** Takes the name of an interop case, or that of an inherited test in the same form. */
    void run(String name) throws Exception {
        setUp();
        try {
            switch (name) {
                case "client_compressed_unary_noprobe" -> clientCompressedUnary(false);
                case "client_compressed_streaming_noprobe" -> clientCompressedStreaming(false);
                case "max_inbound_size_exact" -> maxInboundSize_exact();
                case "max_outbound_size_exact" -> maxOutboundSize_exact();
                case "rpc_soak" -> soak(() -> channel);
                case "channel_soak" -> soak(this::replaceChannel);
                default ->
                    AbstractInteropTest.class
                            .getMethod(CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, name))
                            .invoke(this);
            }
        } finally {
            tearDown();
        }
    }

    private void soak(Supplier<ManagedChannel> next) throws InterruptedException {
        int maxFailures = 0;
        int pauseMillis = 0;
        int requestBytes = 271_828;
        int responseBytes = 314_159;
        int threads = 1;
        SoakClient.performSoakTest(
                channel.authority(),
                SOAK_CALLS,
                maxFailures,
                SOAK_SECONDS * 1000,
                pauseMillis,
                SOAK_SECONDS,
                requestBytes,
                responseBytes,
                threads,
                channel,
                _ -> next.get());
    }

    private ManagedChannel replaceChannel() {
        tearDown();
        setUp();
        return channel;
    }

    @Override
    protected ManagedChannel createChannel() {
        return channels.get();
    }

    @Override
    protected ManagedChannelBuilder<?> createChannelBuilder() {
        throw new UnsupportedOperationException("the channel is given");
    }

    /** Those are OpenCensus records, from a server in the same process. */
    @Override
    protected boolean metricsExpected() {
        return false;
    }

    @Override
    protected int operationTimeoutMillis() {
        return 30_000;
    }
}
