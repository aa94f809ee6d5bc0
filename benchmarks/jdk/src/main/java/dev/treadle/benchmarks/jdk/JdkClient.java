package dev.treadle.benchmarks.jdk;

import dev.treadle.benchmarks.common.Caller;
import dev.treadle.benchmarks.common.Callers;
import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpClient.Version;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;

/** Makes the {@link Calls} with {@link HttpClient#send}. It reaches cleartext HTTP/2 by an upgrade on its first call. */
public final class JdkClient {
    private JdkClient() {}

    public static void main(String[] args) throws IOException {
        Callers.serve(args, calls -> caller(calls, args));
    }

    private static Caller caller(Calls calls, String[] args) throws IOException {
        Version version = calls == Calls.H2 ? Version.HTTP_2 : Version.HTTP_1_1;
        HttpClient client = HttpClient.newBuilder()
                .version(version)
                // Saves the hand-offs from the selector's thread to a pool.
                .executor(Runnable::run)
                .sslContext(Setup.trusting(Setup.keyStore(args)))
                .build();
        HttpRequest.Builder builder = HttpRequest.newBuilder(calls.uri());
        calls.body().ifPresent(body -> builder.POST(BodyPublishers.ofByteArray(body)));
        HttpRequest request = builder.build();
        return Caller.blocking(() -> {
            HttpResponse<byte[]> reply = client.send(request, BodyHandlers.ofByteArray());
            if (reply.version() != version) {
                throw new IOException("the reply came over " + reply.version());
            }
            calls.check(reply.statusCode(), reply.body().length);
        });
    }
}
