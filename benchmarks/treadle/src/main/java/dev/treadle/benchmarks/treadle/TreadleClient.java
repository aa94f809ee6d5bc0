package dev.treadle.benchmarks.treadle;

import dev.treadle.benchmarks.common.Caller;
import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.tls.Tls;
import java.io.IOException;

/** Makes the {@link Calls} with Treadle's client. */
public final class TreadleClient {
    private TreadleClient() {}

    public static void main(String[] args) throws IOException {
        Callers.serve(args, calls -> caller(calls, args));
    }

    private static Caller caller(Calls calls, String[] args) throws IOException {
        ClientBuilder builder = Client.builder().baseUri(calls.origin());
        switch (calls) {
            case H2 -> builder.version(Version.HTTP_2);
            case TLS ->
                builder.version(Version.HTTP_1_1)
                        .tls(Tls.builder()
                                .sslContext(Setup.trusting(Setup.keyStore(args)))
                                .build());
            default -> {}
        }
        Client client = builder.build();
        byte[] body = calls.body().orElse(null);
        return Caller.blocking(() -> {
            Response reply =
                    client.send(body == null ? Request.get(calls.path()) : Request.post(calls.path(), Body.of(body)));
            calls.check(reply.status().code(), reply.body().bytes().length);
        });
    }
}
