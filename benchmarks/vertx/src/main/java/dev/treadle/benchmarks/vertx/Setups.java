package dev.treadle.benchmarks.vertx;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.PfxOptions;

/** What each {@link Setup} changes in the server's options. */
final class Setups {
    // At the protocol's 64 KiB, an upload would wait for a window update after every few frames.
    private static final int WINDOW = 1024 * 1024;

    private Setups() {}

    static void apply(String[] args, HttpServerOptions options) {
        options.setHttp2ConnectionWindowSize(WINDOW)
                .getInitialSettings()
                .setInitialWindowSize(WINDOW)
                .setMaxConcurrentStreams(Work.POOL_SIZE);
        switch (Setup.of(args)) {
            case H2 -> options.setHttp2ClearTextEnabled(true);
            case GZIP -> options.setCompressionSupported(true).setCompressionLevel(Setup.GZIP_LEVEL);
            case TLS, WEB_TLS ->
                options.setSsl(true)
                        .setUseAlpn(true)
                        .addEnabledCipherSuite(Setup.CIPHER)
                        .setSslEngineOptions(new JdkSSLEngineOptions())
                        .setKeyCertOptions(new PfxOptions()
                                .setPath(Setup.keyStore(args).toString())
                                .setPassword(Setup.KEY_STORE_PASSWORD));
            // Strict mode forbids writing to a subscriber of another event loop.
            case STREAMS ->
                options.setStrictThreadMode(Runtime.getRuntime().availableProcessors() == 1)
                        .setPerMessageWebSocketCompressionSupported(false)
                        .setPerFrameWebSocketCompressionSupported(false);
            default -> {}
        }
    }
}
