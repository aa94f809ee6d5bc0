package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import shop.TroubledShop;

/** A {@link TroubledShop} in a JVM of its own. */
final class ShopProcess implements AutoCloseable {
    /** A cold JVM whose carriers all spin is slow on a loaded machine. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Process process;
    private final Path output;
    private final MatchResult ports;
    private final List<Wire> wires = new ArrayList<>();

    ShopProcess(Path folder, int carriers, String... options) throws IOException {
        List<String> command = new ArrayList<>(Fork.java(options));
        command.addAll(List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-Duser.language=en",
                "-Djdk.virtualThreadScheduler.parallelism=" + carriers,
                TroubledShop.class.getName()));
        output = folder.resolve("output");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            ports = await("ports (\\d+) (\\d+)\\.", 1).getFirst();
        } catch (RuntimeException e) {
            process.destroyForcibly();
            throw e;
        }
    }

    String output() throws IOException {
        return Files.readString(output);
    }

    List<MatchResult> find(String regex) throws IOException {
        return Pattern.compile(regex).matcher(output()).results().toList();
    }

    List<MatchResult> await(String regex, int times) throws IOException {
        eventually()
                .atMost(PATIENCE)
                .untilAsserted(() ->
                        assertThat(find(regex)).as("%s in %s", regex, output()).hasSizeGreaterThanOrEqualTo(times));
        return find(regex);
    }

    Wire connect() throws IOException {
        Wire wire = connect(ports.group(1));
        wires.add(wire);
        return wire;
    }

    private static Wire connect(String port) throws IOException {
        return new Wire(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(port)));
    }

    /** Sends each route a request, and waits until that holds its carrier. */
    List<Wire> hold(String... routes) throws IOException {
        // Loading classes on a slow machine could begin the stall, and be what its one report names.
        assertThat(connect().get("/brief-upcall").status()).isEqualTo(200);
        int earlier = find("holding").size();
        List<Wire> held = new ArrayList<>();
        for (String route : routes) {
            held.add(connect().request("GET /" + route + "/" + held.size()));
            await("holding", earlier + held.size());
        }
        return held;
    }

    /** Asks the listener that is on platform threads. */
    String ask(String target) throws IOException {
        try (Wire wire = connect(ports.group(2))) {
            return wire.get(target).body();
        }
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        for (Wire wire : wires) {
            wire.close();
        }
    }
}
