package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.web.StaticFiles;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SlowDiskTest {
    private static final int THREADS = 16;

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    /** Serves a folder, and a class path whose look-ups hold their thread as a read from a hung disk does. */
    static final class Program {
        private static final AtomicInteger STUCK = new AtomicInteger();
        private static final CompletableFuture<Void> RELEASE = new CompletableFuture<>();

        private Program() {}

        public static void main(String[] args) throws IOException {
            ClassLoader slow = new ClassLoader(null) {
                @Override
                protected @Nullable URL findResource(String name) {
                    if (Thread.currentThread().isVirtual()) {
                        while (!RELEASE.isDone()) {
                            Thread.onSpinWait(); // Parking would free the carrier, which a disk does not.
                        }
                    }
                    STUCK.incrementAndGet();
                    RELEASE.join();
                    return null;
                }
            };
            Router routes = Router.builder()
                    .get("/slow/*", StaticFiles.classPath(slow, "public"))
                    .get("/fast/*", StaticFiles.folder(Path.of(args[0])))
                    .get("/stuck", _ -> Response.text("" + STUCK.get()))
                    .get("/release", _ -> Response.text("" + RELEASE.complete(null)))
                    .build();
            Server server = Server.builder().port(0).handler(routes).start();
            System.out.println("port " + server.port() + ".");
            System.in.read();
            Runtime.getRuntime().halt(0);
        }
    }

    @Test
    void aSlowDiskDelaysOnlyItsOwnRequestsOnOneCarrier() throws IOException {
        Files.writeString(folder.resolve("a.txt"), "fast");
        List<String> launcher = Fork.java("-Djdk.virtualThreadScheduler.parallelism=1");
        launcher.addAll(List.of(Program.class.getName(), folder.toString()));
        try (Fork fork = new Fork(folder, launcher)) {
            List<Wire> slow = new ArrayList<>();
            for (int i = 0; i < THREADS + 4; i++) {
                slow.add(servers.connect(fork.address).request("GET /slow/a.txt"));
            }
            Wire wire = servers.connect(fork.address);
            eventually().until(() -> wire.get("/stuck").body().equals("" + THREADS));

            assertThat(wire.get("/fast/a.txt").body()).isEqualTo("fast");
            assertThat(wire.get("/release").body()).isEqualTo("true");
            for (Wire waiting : slow) {
                assertThat(waiting.read().status()).isEqualTo(404);
            }
        }
    }

    @Test
    void aClientThatHalfClosesGetsAllOfItsFileThoughTheDiskIsBusy() throws Exception {
        Contract.resize(folder.resolve("large"), 16 << 20);
        Files.createFile(folder.resolve("slow"));
        CompletableFuture<Void> release = new CompletableFuture<>();
        CountDownLatch busy = new CountDownLatch(THREADS);
        Server server = servers.start(Servers.serving(StaticFiles.folder(folder).cacheControl(path -> {
            if (path.equals("slow")) {
                busy.countDown();
                release.join();
            }
            return "no-cache";
        })));
        Wire wire = servers.connect(server).request("GET /large");
        Wire.Reply head = wire.readHead();
        Future<Wire.Reply> whole;
        try {
            for (int i = 0; i < THREADS; i++) {
                servers.connect(server).request("GET /slow");
            }
            pass(busy);
            wire.halfClose();
            whole = inBackground(() -> wire.readBody(head));
            Waits.staysTrue(() -> !whole.isDone());
        } finally {
            release.complete(null);
        }
        assertThat(result(whole).body().length()).isEqualTo(16 << 20);
    }
}
