package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Response;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only a fresh JVM has threads that race to load and initialise classes, which the JVM reports as pins. */
@Tag("slow")
final class ColdStartTest {
    static final class Dates {
        static final System.Logger LOG = System.getLogger("dates");
        static final String EPOCH =
                DateTimeFormatter.RFC_1123_DATE_TIME.format(Instant.EPOCH.atZone(ZoneId.of("Europe/Paris")));

        private Dates() {}
    }

    static final class Tokens {
        static final System.Logger LOG = System.getLogger("tokens");
        static final String FIRST = String.format("%,d %s", new SecureRandom().nextInt(), UUID.randomUUID());

        private Tokens() {}
    }

    static final class Sleeper {
        static final String NAME = load();

        private Sleeper() {}

        private static String load() {
            try {
                Thread.sleep(1);
                return "sleeper";
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    @ShouldNotPin
    @Sample
    static class Burst {
        static final AtomicInteger requests = new AtomicInteger();

        @RegisterExtension
        static final ServerExtension server = ServerExtension.of(request -> {
            String first = request.path().equals("/sleeper") ? Sleeper.NAME : "";
            return Response.text(first + (requests.getAndIncrement() % 2 == 0 ? Dates.EPOCH : Tokens.FIRST));
        });

        @Test
        void clean() throws Exception {
            burst("/");
        }

        @Test
        void sleeps() throws Exception {
            burst("/sleeper");
        }

        private static void burst(String path) throws Exception {
            try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                    HttpClient client =
                            HttpClient.newBuilder().executor(threads).build()) {
                Callable<Integer> call = () -> client.send(
                                HttpRequest.newBuilder(server.uri(path)).build(), HttpResponse.BodyHandlers.ofString())
                        .statusCode();
                for (Future<Integer> status : threads.invokeAll(Collections.nCopies(64, call))) {
                    assertThat(status.get()).isEqualTo(200);
                }
            }
        }

        public static void main(String[] args) {
            Samples samples = Samples.run(Burst.class);
            System.out.println("passed " + samples.passed());
            samples.failed().values().forEach(failure -> failure.printStackTrace(System.out));
        }
    }

    @ParameterizedTest(name = "on {0} carriers")
    @ValueSource(ints = {1, 8})
    void aBurstOnAColdServerFailsOnlyForTheInitializerThatSleepsAndLeavesNothingBehind(
            int carriers, @TempDir Path folder) throws IOException, InterruptedException {
        Path temp = Files.createDirectory(folder.resolve("temp"));
        Path output = folder.resolve("output");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djdk.virtualThreadScheduler.parallelism=" + carriers,
                        "-Djava.io.tmpdir=" + temp,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Burst.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(jvm.waitFor(50, TimeUnit.SECONDS))
                    .as("the JVM exits by itself")
                    .isTrue();
        } finally {
            jvm.destroyForcibly();
        }

        assertThat(Files.readString(output))
                .contains("passed [clean]", "a virtual thread was pinned", "Sleeper.<clinit> on stack");
        assertThat(temp).isEmptyDirectory();
    }
}
