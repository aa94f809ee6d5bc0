package dev.treadle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import dev.treadle.tls.TestAuthority;
import dev.treadle.websocket.WebSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A client in a JVM of its own, against servers in this one. */
@Tag("slow")
class ClientProcessTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    private static Response echo(Request request) throws IOException {
        return request.path().equals("/socket")
                ? WebSocket.accept(request, WebSocket::awaitClose)
                : Response.ok(Body.of(request.body().bytes()));
    }

    /** The program's output, once it has ended by itself. */
    private String run(String task) throws Exception {
        TestAuthority authority = TestAuthority.create();
        Server plain = rig.serve(ClientProcessTest::echo);
        Server secure = rig.serve(
                Server.builder().tls(authority.issue("shop.test").tls().build()), ClientProcessTest::echo);
        Path output = folder.resolve("output");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-XX:TieredStopAtLevel=1",
                        "-Djdk.virtualThreadScheduler.parallelism=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ClientProcess.class.getName(),
                        task,
                        Integer.toString(plain.port()),
                        Integer.toString(secure.port()),
                        authority.writeRoot(folder).toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        rig.keep(process::destroyForcibly);
        boolean ended = process.waitFor(25, TimeUnit.SECONDS);
        assertThat(ended)
                .as("it ended, after printing: %s", Files.readString(output))
                .isTrue();
        return Files.readString(output).strip();
    }

    @Test
    void aClientWorksFromAPlatformThreadAndDoesNotKeepTheJvmAlive() throws Exception {
        assertThat(run("unclosed")).isEqualTo("echoed 1200044");
    }

    @Test
    void aStaticInitialiserThatHoldsTheOnlyCarrierFinishesItsCalls() throws Exception {
        assertThat(run("initialiser")).isEqualTo("echoed 1200044");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aClosedClientLeavesNoDescriptorAndNoClock() throws Exception {
        assertThat(run("leaks")).isEqualTo("leaked 0 descriptors and 0 clocks");
    }
}
