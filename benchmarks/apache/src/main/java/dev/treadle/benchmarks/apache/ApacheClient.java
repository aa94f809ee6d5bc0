package dev.treadle.benchmarks.apache;

import dev.treadle.benchmarks.common.Caller;
import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import java.io.IOException;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.Method;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;

/** Makes the {@link Calls} with the minimal classic client, which has no redirects, cookies, retries or HTTP/2. */
public final class ApacheClient {
    private ApacheClient() {}

    public static void main(String[] args) throws IOException {
        Callers.serve(args, calls -> caller(calls, args));
    }

    private static Caller caller(Calls calls, String[] args) throws IOException {
        HttpClient client = HttpClients.createMinimal(PoolingHttpClientConnectionManagerBuilder.create()
                .setPoolConcurrencyPolicy(PoolConcurrencyPolicy.LAX)
                .setMaxConnPerRoute(Work.POOL_SIZE)
                .setMaxConnTotal(Work.POOL_SIZE)
                .setTlsSocketStrategy(new DefaultClientTlsStrategy(Setup.trusting(Setup.keyStore(args))))
                .build());
        HttpHost host = HttpHost.create(calls.uri());
        byte[] body = calls.body().orElse(null);
        return Caller.blocking(() -> {
            ClassicHttpRequest request =
                    new BasicClassicHttpRequest(body == null ? Method.GET : Method.POST, host, calls.path());
            if (body != null) {
                request.setEntity(new ByteArrayEntity(body, null));
            }
            client.execute(host, request, reply -> {
                calls.check(reply.getCode(), EntityUtils.toByteArray(reply.getEntity()).length);
                return reply;
            });
        });
    }
}
