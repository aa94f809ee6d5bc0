package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import shop.TroubledShop;

/** What the log and the snapshot say when every carrier is held. */
@DisabledOnOs(OS.WINDOWS)
@Tag("slow")
final class WatchdogTest {
    private static final String QUICK = "-Dwatchdog=400";
    private static final String STALL = "no virtual thread could start";

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    /** A cold start on a loaded machine can be a stall of its own, so this looks for the one that was provoked. */
    private static void awaitReport(ShopProcess shop, String holder, String remedy, String method) throws IOException {
        shop.await(
                "\\Q" + holder + ". " + remedy + "\\E.*(\n\tat .*)*?\n\tat shop\\.TroubledShop[$\\w]*\\." + method
                        + "\\(",
                1);
    }

    private static void assertRecovers(ShopProcess shop, List<Wire> held) throws IOException {
        shop.ask("/release");
        for (Wire wire : held) {
            assertThat(wire.read().status()).isEqualTo(200);
        }
        eventually().until(() -> shop.ask("/stalled").equals("0"));
    }

    @ParameterizedTest(name = "on {0} carriers")
    @ValueSource(ints = {1, 2})
    void hogsAreLoggedOnceAndShowInTheFirstSnapshotEverServed(int carriers) throws IOException {
        try (ShopProcess shop = new ShopProcess(folder, carriers, QUICK)) {
            List<Wire> held = shop.hold(Collections.nCopies(carriers, "spin").toArray(String[]::new));

            assertThat(shop.ask("/snapshot")).contains("GET /spin/{id}, running", "shop.TroubledShop.spin(");
            String holder = carriers + " by GET /spin/{id}, which is computing";
            awaitReport(shop, holder, "Move that work to platform threads with Execution.pool", "spin");
            long reportedAt = Long.parseLong(shop.ask("/stalled"));
            eventually().until(() -> Long.parseLong(shop.ask("/stalled")) > reportedAt + 400);
            assertRecovers(shop, held);
            assertThat(shop.find("(?s)\\Q" + holder + "\\E.*" + STALL)).isEmpty();
        }
    }

    @ParameterizedTest(name = "on {0} carriers")
    @ValueSource(ints = {1, 2})
    void pinsUnderANativeFrameAreLoggedAndShowInTheFirstSnapshotEverServed(int carriers) throws IOException {
        try (ShopProcess shop = new ShopProcess(folder, carriers, QUICK)) {
            List<Wire> held = shop.hold(Collections.nCopies(carriers, "upcall").toArray(String[]::new));

            awaitReport(
                    shop,
                    carriers + " by GET /upcall/{id}, which is waiting while pinned by a native frame",
                    "Make that call on platform threads",
                    "awaitRelease");
            assertThat(shop.ask("/snapshot"))
                    .contains("GET /upcall/{id}, waiting for CountDownLatch.await while pinned");
            assertRecovers(shop, held);
        }
    }

    @Test
    void eachHolderGetsItsOwnCauseEvenWhileAnotherComputes() throws IOException {
        try (ShopProcess shop = new ShopProcess(folder, 6, QUICK)) {
            shop.hold("prices", "prices", "prices", "downcall", "subtask", "job");

            String initialise = "Initialise that class before the server starts";
            String move = "Move that work to platform threads";
            awaitReport(
                    shop,
                    "1 by GET /prices/{id}, which is in the static initialiser of shop.TroubledShop$Prices",
                    initialise,
                    "<clinit>");
            awaitReport(
                    shop,
                    "2 by GET /prices/{id}, which is waiting for another thread to initialise shop.TroubledShop$Prices",
                    initialise,
                    "lambda\\S+");
            awaitReport(
                    shop,
                    "1 by GET /downcall/{id}, which is in a native call, such as file I/O",
                    "Make that call on platform threads",
                    "sleepInNativeCode");
            awaitReport(shop, "1 by GET /subtask/{id}, which is computing", move, "spin");
            awaitReport(shop, "1 by a thread outside any request, which is computing", move, "spin");
        }
    }

    @Test
    void theModulePathIsEnoughForAFullReport() throws Exception {
        String[] options = {
            QUICK,
            "-p",
            location(Watchdog.class),
            "--limit-modules=dev.treadle",
            "--add-modules=dev.treadle",
            "-cp",
            location(TroubledShop.class)
        };
        try (ShopProcess shop = new ShopProcess(folder, 1, options)) {
            assertThat(shop.connect().get("/stock").body()).isEqualTo("[1, 2]");
            shop.hold("job");

            awaitReport(shop, "1 by a thread outside any request, which is computing", "Move that work", "spin");
        }
    }

    @Test
    void aRuntimeOfJavaBaseAloneServesAndStillNamesTheRequest() throws IOException {
        try (ShopProcess shop = new ShopProcess(folder, 1, QUICK, "--limit-modules=java.base")) {
            assertThat(shop.connect().get("/stock").body()).isEqualTo("[1, 2]");
            shop.hold("spin");

            awaitReport(shop, "1 by GET /spin/{id}, which is computing", "Move that work", "spin");
        }
    }

    private static String location(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }

    @Test
    void neitherABusyServerNorAPauseOfTheWholeProcessIsAStall() throws Exception {
        try (ShopProcess shop = new ShopProcess(folder, 1, "-Dwatchdog=1000")) {
            List<Wire> wires = new ArrayList<>();
            for (int i = 0; i < 16; i++) {
                wires.add(shop.connect());
            }
            assertThat(wires.getFirst().get("/stock").status()).isEqualTo(200);
            int coldStalls = shop.find(STALL).size();

            keepBusy(wires, Duration.ofMillis(1200));
            shop.signal("STOP");
            Thread.sleep(1200); // The pause itself.
            shop.signal("CONT");
            keepBusy(wires, Duration.ofMillis(600));

            assertThat(shop.find(STALL)).as(shop.output()).hasSize(coldStalls);
        }
    }

    private static void keepBusy(List<Wire> wires, Duration time) throws IOException {
        for (long start = System.nanoTime(); System.nanoTime() - start < time.toNanos(); ) {
            for (Wire wire : wires) {
                wire.request("GET /stock");
            }
            for (Wire wire : wires) {
                assertThat(wire.read().status()).isEqualTo(200);
            }
        }
    }

    @Test
    void serversShareOneThreadWhichEndsWithTheLastAndZeroStartsNone() throws IOException {
        eventually().until(() -> watchdogs() == 0);
        servers.start(Servers.plain().watchdog(Duration.ZERO));
        assertThat(watchdogs()).isZero();

        Server first = servers.start(Servers.plain());
        Server second = servers.start(Servers.plain());
        first.close();
        Waits.staysTrue(() -> watchdogs() == 1);
        second.close();
        eventually().until(() -> watchdogs() == 0);
    }

    private static long watchdogs() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("treadle-watchdog"))
                .count();
    }
}
