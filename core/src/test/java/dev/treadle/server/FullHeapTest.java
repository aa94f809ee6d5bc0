package dev.treadle.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Response;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An application can fill the heap, and timeouts are what frees it again. */
class FullHeapTest {
    @Test
    @Tag("slow")
    void theThreadsThatKeepTimeOutliveAFullHeap(@TempDir Path folder) throws Exception {
        List<String> command = Fork.java("-Xmx24m", "-XX:+UseSerialGC", Filler.class.getName());
        Path output = folder.resolve("output");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(Files.readString(output))
                    .contains("alive: treadle-clock", "alive: treadle-watchdog", "rang: true");
        } finally {
            process.destroyForcibly();
        }
    }

    static final class Filler {
        static @Nullable Object ballast;

        public static void main(String[] args) throws Exception {
            Server.builder().port(0).handler(_ -> Response.text("")).start();
            Thread.sleep(500);
            Alarm.at(Clock.exact() + 1_000_000_000, () -> {});
            for (int round = 0; round < 10; round++) {
                fill();
                Thread.sleep(200);
            }
            ballast = null;

            CountDownLatch rang = new CountDownLatch(1);
            Alarm.at(Clock.exact(), rang::countDown);
            System.out.println("rang: " + rang.await(20, TimeUnit.SECONDS));
            Thread.getAllStackTraces().keySet().forEach(thread -> System.out.println("alive: " + thread.getName()));
            Runtime.getRuntime().halt(0);
        }

        private static void fill() {
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError _) {
                    size /= 16;
                }
            }
        }
    }
}
