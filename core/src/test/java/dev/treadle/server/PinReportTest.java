package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Pin;
import dev.treadle.concurrent.PinReport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
final class PinReportTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private static final class Slow {
        static {
            LockSupport.parkNanos(1_000_000);
        }

        static void use() {}
    }

    @Test
    void aColdServerReportsOnlyRealPinsOnceForEachCallSite(@TempDir Path folder) throws IOException {
        try (ShopProcess shop = new ShopProcess(folder, 8, "-Dpins=0", "-Dwatchdog=0")) {
            List<Wire> burst = new ArrayList<>();
            for (int i = 0; i < 64; i++) {
                burst.add(shop.connect());
            }
            for (int i = 0; i < burst.size(); i++) {
                burst.get(i).request(i % 16 == 0 ? "GET /ledger" : i % 2 == 0 ? "GET /taxes" : "GET /stock");
            }
            for (Wire wire : burst) {
                assertThat(wire.read().status()).isEqualTo(200);
            }
            for (int i = 0; i < 3; i++) {
                assertThat(burst.getFirst().get("/brief-upcall").body()).isEqualTo("done");
            }

            eventually()
                    .untilAsserted(() -> assertThat(
                                    shop.ask("/pins").replaceAll(":\\d+", "").lines())
                            .containsExactlyInAnyOrder(
                                    "3 at shop.TroubledShop.nap(TroubledShop.java)",
                                    "1 at shop.TroubledShop$Taxes.load(TroubledShop.java)"));
            shop.await("at shop.TroubledShop.nap\\S+, under a native frame. Make that call on platform threads", 1);
            shop.await("in the static initialiser of shop.TroubledShop\\$Taxes. Initialise that class", 1);
            assertThat(shop.find("held its carrier for")).hasSize(2);
        }
    }

    @Test
    void aReportKeepsItsThresholdBesideARecordingWithALowerOne() throws Exception {
        Server patient = servers.start(Servers.plain().reportPins(Duration.ofHours(1)));
        try (PinReport eager = PinReport.start(Duration.ZERO)) {
            Thread.startVirtualThread(() -> Slow.use()).join();

            eventually().until(() -> eager.sites().toString().contains(Slow.class.getName()));
            eventually()
                    .during(Duration.ofMillis(1100))
                    .until(() -> patient.pins().isEmpty());
        }
    }

    @Test
    void waitingForAnotherThreadsInitialiserIsIncidental() {
        String reason = "Waited for initialization of shop.Prices by another thread";
        assertThat(new Pin(1, "", "Object.wait", reason, Duration.ofSeconds(1), List.of()).isIncidental())
                .isTrue();
    }
}
