package dev.treadle.server;

import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(OS.WINDOWS)
@Tag("slow")
class DescriptorShortageTest {
    private static final int LIMIT = 128;

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    /** A jar stays open, but loading a class from a folder takes a descriptor. */
    enum Classes {
        IN_A_JAR,
        IN_FOLDERS
    }

    private Fork fork(Classes classes) throws Exception {
        List<String> launcher = new ArrayList<>(List.of("sh", "-c", "ulimit -n " + LIMIT + " && exec \"$@\"", "sh"));
        // Each carrier brings a selector, and the limit must not depend on the machine.
        launcher.addAll(Fork.java("-XX:ActiveProcessorCount=2"));
        if (classes == Classes.IN_A_JAR) {
            String jar = folder.resolve("server.jar").toString();
            int status = java.util.spi.ToolProvider.findFirst("jar")
                    .orElseThrow()
                    .run(
                            System.out,
                            System.err,
                            "-c0f",
                            jar,
                            "-C",
                            home(Server.class),
                            "dev",
                            "-C",
                            home(ForkedServer.class),
                            "dev/treadle/server");
            assertThat(status).isZero();
            launcher.addAll(List.of("-cp", jar));
        }
        return new Fork(folder, launcher);
    }

    private static String home(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }

    @ParameterizedTest
    @EnumSource
    void theOldestIdleConnectionsMakeRoomForNewOnes(Classes classes) throws Exception {
        try (Fork fork = fork(classes)) {
            fork.awaitOutput("listening on");
            Wire busy = servers.connect(fork.address).request("GET /hold");
            fork.awaitOutput("holding");
            List<Wire> wires = new ArrayList<>();
            for (int i = 0; i < LIMIT; i++) {
                wires.add(servers.connect(fork.address));
                assertServed(wires.getLast(), fork);
                if (i == 0) {
                    staysTrue(wires.getFirst()::isSilent); // Makes it the oldest even on a coarse clock.
                }
            }
            fork.awaitOutput("accepting paused.*ulimit -n");
            wires.getFirst().assertClosed();
            wires.getLast().assertReusable();
            fork.release();
            assertThat(busy.read().body()).isEqualTo("released");
            assertThat(fork.output()).doesNotContain("SEVERE");
        }
    }

    private static void assertServed(Wire wire, Fork fork) throws IOException {
        try {
            wire.assertReusable();
        } catch (IOException e) {
            throw new AssertionError("no reply from a server that printed:\n" + fork.output(), e);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void withNothingIdleAcceptingPausesUntilRequestsEnd(boolean afterStartUpLine) throws Exception {
        try (Fork fork = fork(Classes.IN_A_JAR)) {
            if (afterStartUpLine) {
                fork.awaitOutput("listening on");
            }
            List<Wire> wires = new ArrayList<>();
            for (int i = 0; i < LIMIT; i++) {
                wires.add(servers.connect(fork.address).request("GET /hold", "Connection: close"));
            }
            Wire waiting = servers.connect(fork.address).request("GET /hello");
            fork.awaitOutput("accepting paused");
            staysTrue(waiting::isSilent);
            fork.release();
            for (Wire wire : wires) {
                assertThat(wire.readLast().body()).isEqualTo("released");
            }
            assertThat(waiting.read().body()).isEqualTo("hello");
        }
    }
}
