package dev.treadle.client;

import static dev.treadle.client.Rig.awaitNoPermits;
import static dev.treadle.client.Rig.eventually;
import static dev.treadle.client.Rig.noise;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.to;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many calls at once on shared connections, where a lost wake-up is a hang. */
class Http2ClientStressTest {
    private static final int[] SIZES = {0, 10, 20_000, 65_535, 300_000};

    @RegisterExtension
    final Rig rig = new Rig();

    private static Response echo(Request request) {
        return Response.ok(Body.streaming(out -> request.body().writeTo(out)));
    }

    private static void together(int threads, int each, Callable<?> call) throws Exception {
        List<Future<?>> all = new ArrayList<>();
        try (ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < threads; i++) {
                all.add(callers.submit(() -> {
                    for (int n = 0; n < each; n++) {
                        call.call();
                    }
                    return null;
                }));
            }
        }
        for (Future<?> one : all) {
            result(one);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 1000})
    void echoesOfAllSizesArriveWholeWhileConnectionsAreReplaced(int maxStreams) throws Exception {
        Server server = rig.serve(Server.builder().maxConcurrentStreams(maxStreams), Http2ClientStressTest::echo);
        Client client = rig.client(to(server).version(Version.HTTP_2).maxConnectionAge(Duration.ofMillis(150)));
        byte[] noise = noise(300_000);
        AtomicInteger turn = new AtomicInteger();
        together(40, 15, () -> {
            byte[] sent = Arrays.copyOf(noise, SIZES[turn.getAndIncrement() % SIZES.length]);
            byte[] echoed = client.send(Request.post("/", Body.of(sent))).body().bytes();
            return assertThat(Arrays.mismatch(sent, echoed)).isEqualTo(-1);
        });
        eventually().until(() -> server.connectionCount() == 0 && server.bufferedBytes() == 0);
    }

    @Test
    void callsThatAreGivenUpAtAnyMomentHarmNoOther() throws Exception {
        Server server = rig.serve(Http2ClientStressTest::echo);
        Client client = rig.client(to(server).version(Version.HTTP_2));
        byte[] noise = noise(100_000);
        together(20, 15, () -> {
            Future<Response> dropped = client.sendAsync(Request.post("/", Body.of(noise)));
            assertThat(client.send(Request.post("/", Body.of("hi"))).body().text())
                    .isEqualTo("hi");
            return dropped.cancel(true);
        });
        awaitNoPermits(client);
        eventually().until(() -> server.requests().running() == 0 && server.bufferedBytes() == 0);
        assertThat(server.connectionCount()).isEqualTo(1);
    }
}
