package dev.treadle.server;

import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A carrier that always has work of its own must still get to the handlers that a timer or a socket has woken. */
@Tag("slow")
class SaturationTest {
    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    private final AtomicBoolean enough = new AtomicBoolean();

    @ParameterizedTest(name = "{0} carriers, {1} in batches of {2}")
    @CsvSource({
        "1,/hello,256", "2,/hello,256", "8,/hello,256",
        "1,/spin,1", "2,/spin,1", "8,/spin,1",
        "1,/spin,1000", "2,/spin,1000", "8,/spin,1000"
    })
    void handlersThatWaitKeepFinishingAndWorkIsSpread(int carriers, String path, int batch) throws Exception {
        try (Fork fork = new Fork(folder, Fork.java("-Djdk.virtualThreadScheduler.parallelism=" + carriers))) {
            Wire probe = servers.connect(fork.address);
            assertThat(probe.get("/socket").body()).isEqualTo("waited");
            long end = System.nanoTime() + Waits.PATIENCE.toNanos();
            CountDownLatch underWay = new CountDownLatch(1);
            List<Future<?>> load = new ArrayList<>();
            for (int i = 0; i < 4 + 2 * carriers; i++) {
                Wire wire = servers.connect(fork.address);
                load.add(inBackground(() -> saturate(wire, path, batch, end, underWay)));
            }
            pass(underWay);

            for (int i = 0; i < 10; i++) {
                assertThat(probe.get("/timer").body()).isEqualTo("waited");
                assertThat(probe.get("/socket").body()).isEqualTo("waited");
            }
            assertThat(load)
                    .as("the load, which must outlast the waiting handlers")
                    .noneMatch(Future::isDone);
            assertThat(Integer.parseInt(probe.get("/carriers").body())).isBetween(Math.min(2, carriers), carriers);
        } finally {
            enough.set(true);
        }
    }

    /** A pipelining client stays one batch ahead, so that the server never waits for it. */
    private Void saturate(Wire wire, String path, int batch, long end, CountDownLatch underWay) throws IOException {
        String requests = Wire.head("GET " + path).repeat(batch);
        wire.send(batch > 1 ? requests : "");
        while (!enough.get() && System.nanoTime() - end < 0) {
            wire.send(requests);
            for (int i = 0; i < batch; i++) {
                assertThat(wire.read().body()).isEqualTo("hello");
                underWay.countDown();
            }
        }
        return null;
    }
}
