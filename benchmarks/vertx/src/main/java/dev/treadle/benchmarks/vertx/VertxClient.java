package dev.treadle.benchmarks.vertx;

import dev.treadle.benchmarks.common.Caller;
import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.PfxOptions;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes the {@link Calls} with callbacks on one event loop. */
public final class VertxClient {
    private final Calls calls;
    private final HttpClient client;
    private final RequestOptions request;
    private final @Nullable Buffer body;

    VertxClient(Vertx vertx, Calls calls, String[] args) {
        this.calls = calls;
        body = calls.body().map(Buffer::buffer).orElse(null);
        request = new RequestOptions()
                .setMethod(body == null ? HttpMethod.GET : HttpMethod.POST)
                .setURI(calls.path());
        HttpClientOptions options = new HttpClientOptions()
                .setDefaultHost(calls.uri().getHost())
                .setDefaultPort(Work.backendPort())
                .setMaxChunkSize(64 * 1024);
        switch (calls) {
            case H2 -> options.setProtocolVersion(HttpVersion.HTTP_2).setHttp2ClearTextUpgrade(false);
            case TLS ->
                options.setSsl(true)
                        .setSslEngineOptions(new JdkSSLEngineOptions())
                        .setTrustOptions(new PfxOptions()
                                .setPath(Setup.keyStore(args).toString())
                                .setPassword(Setup.KEY_STORE_PASSWORD));
            default -> {}
        }
        client = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(Work.POOL_SIZE));
    }

    public static void main(String[] args) throws IOException {
        Vertx vertx = VertxServer.start();
        Context loop = vertx.getOrCreateContext();
        Callers.serve(args, calls -> new VertxClient(vertx, calls, args).on(loop));
    }

    /** Gives the body of the reply. */
    Future<Buffer> call() {
        return client.request(request)
                .compose(sent -> body == null ? sent.send() : sent.send(body))
                .compose(reply -> reply.body().map(content -> {
                    calls.check(reply.statusCode(), content.length());
                    return content;
                }));
    }

    Future<HttpClientRequest> request(HttpMethod method, String target) {
        return client.request(method, target);
    }

    private Caller on(Context loop) {
        return end -> {
            CompletableFuture<Long> result = new CompletableFuture<>();
            loop.runOnContext(_ -> callUntil(end, 1, result));
            return result;
        };
    }

    private void callUntil(long end, long number, CompletableFuture<Long> result) {
        call().onComplete((_, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (System.nanoTime() - end < 0) {
                callUntil(end, number + 1, result);
            } else {
                result.complete(number);
            }
        });
    }
}
