package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ConnectException;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(OS.WINDOWS)
@Tag("slow")
class SigtermTest {
    private static final int ENDED_BY_SIGTERM = 143;

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    @Test
    void readinessDropsThenAcceptingStopsThenTheRunningRequestFinishesAndTheJvmExits() throws Exception {
        try (Fork fork = new Fork(folder, Fork.java())) {
            Wire idle = servers.connect(fork.address);
            assertThat(idle.get("/ready").body()).isEqualTo("true");
            Wire busy = servers.connect(fork.address).request("GET /hold");
            fork.awaitOutput("holding");

            fork.terminate();
            eventually()
                    .until(() ->
                            servers.connect(fork.address).get("/ready").body().equals("false"));
            assertThat(servers.connect(fork.address)
                            .request("GET /hello")
                            .readLast()
                            .body())
                    .isEqualTo("hello");

            idle.assertClosed();
            assertThatThrownBy(() -> servers.connect(fork.address)).isInstanceOf(ConnectException.class);

            fork.release();
            assertThat(busy.readLast().body()).isEqualTo("released");
            assertThat(result(fork.process.onExit()).exitValue()).isEqualTo(ENDED_BY_SIGTERM);
            assertThat(fork.output()).doesNotContain("Exception", "WARNING");
        }
    }

    @Test
    void aStuckHandlerDelaysTheExitOnlyByTheGraceAndThatIsLogged() throws Exception {
        try (Fork fork = new Fork(folder, Fork.java(), "PT0.1S")) {
            Wire busy = servers.connect(fork.address).request("GET /hold");
            fork.awaitOutput("holding");
            fork.terminate();
            assertThat(result(fork.process.onExit()).exitValue()).isEqualTo(ENDED_BY_SIGTERM);
            assertThatThrownBy(busy::read).isInstanceOf(SocketException.class);
            assertThat(fork.output()).contains("stopGrace");
        }
    }

    @Test
    void aStopEndsAndFreesItsPortEvenIfAHandlerHoldsTheOnlyCarrier() throws Exception {
        List<String> java = Fork.java("-Djdk.virtualThreadScheduler.parallelism=1", "-Doutlive=true");
        try (Fork fork = new Fork(folder, java, "PT0.1S")) {
            servers.connect(fork.address).request("GET /hog");
            fork.awaitOutput("stopped");
            eventually()
                    .untilAsserted(() -> assertThatThrownBy(() -> servers.connect(fork.address))
                            .isInstanceOf(ConnectException.class));
            assertThat(fork.process.isAlive()).isTrue();
        }
    }
}
