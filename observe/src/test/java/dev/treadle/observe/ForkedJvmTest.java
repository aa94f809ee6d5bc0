package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.shop.Shop;
import java.io.BufferedReader;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A service on the module path, with one carrier, and only what a user gets: no SLF4J and no tracing SDK. */
class ForkedJvmTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private static Path location(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    /** The build writes the list of what this module needs. */
    private Process launch(Path folder) throws Exception {
        String modules = location(Observe.class)
                + File.pathSeparator
                + Files.readString(
                        Path.of(getClass().getResource("/runtime-class-path").toURI()));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djdk.virtualThreadScheduler.parallelism=1",
                        "--module-path=" + modules,
                        "--add-modules=dev.treadle.observe",
                        "--class-path=" + location(Shop.class),
                        Shop.class.getName())
                .redirectError(folder.resolve("errors").toFile())
                .start();
        rig.own(() -> process.destroyForcibly().waitFor());
        return process;
    }

    @Test
    void livenessFailsInAFreezeAndReadinessDropsFirstAtSigterm(@TempDir Path folder) throws Exception {
        Process process = launch(folder);
        BufferedReader out = process.inputReader();
        assertThat(out.readLine())
                .as(() -> contentOf(folder.resolve("errors").toFile()))
                .isEqualTo("mdc() needs org.slf4j:slf4j-api, the module org.slf4j");
        Client main = rig.client(Client.builder().baseUri("http://127.0.0.1:" + out.readLine()));
        Client side = rig.client(Client.builder().baseUri("http://127.0.0.1:" + out.readLine() + "/observe"));
        eventually(() -> assertThat(side.send(Request.get("/health")).status()).isEqualTo(Status.OK));

        CompletableFuture<Response> freeze = main.sendAsync(Request.get("/freeze"));
        eventually(() ->
                assertThat(side.send(Request.get("/requests")).body().text()).contains("GET /freeze", "Shop.java"));
        eventually(
                () -> assertThat(side.send(Request.get("/health/live")).body().text())
                        .isEqualTo("{\"status\":\"DOWN\",\"checks\":{\"carriers\":\"DOWN\",\"own\":\"UP\"}}"));
        Scrape frozen = Scrape.parse(side.send(Request.get("/metrics")).body().text());
        assertThat(frozen.sum("treadle_scheduler_parallelism")).isOne();
        assertThat(frozen.sum("treadle_scheduler_mounted")).isOne();
        assertThat(frozen.sum("treadle_scheduler_queued")).isPositive();
        assertThat(frozen.sum("treadle_scheduler_stalled_seconds")).isGreaterThanOrEqualTo(0.2);
        assertThat(frozen.sum("orders_total")).isOne();
        process.getOutputStream().write(0);
        process.getOutputStream().flush();
        assertThat(freeze.get().body().text()).isEqualTo("thawed");
        eventually(() ->
                assertThat(side.send(Request.get("/health/live")).status()).isEqualTo(Status.OK));

        assumeTrue(process.supportsNormalTermination());
        process.toHandle().destroy();
        eventually(
                () -> assertThat(main.send(Request.get("/observe/health/ready")).status())
                        .isEqualTo(Status.SERVICE_UNAVAILABLE));
        assertThat(side.send(Request.get("/health/ready")).status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        eventually(() ->
                assertThat(side.send(Request.get("/health/live")).status()).isEqualTo(Status.OK));
        assertThat(main.send(Request.get("/")).body().text()).isEqualTo("served");
    }
}
