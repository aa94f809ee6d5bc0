package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@link ForkedServer} in a JVM of its own. */
final class Fork implements AutoCloseable {
    final Process process;
    final SocketAddress address;
    private final Path output;

    /** {@code launcher} is the command up to the name of the main class. */
    Fork(Path folder, List<String> launcher, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(launcher);
        command.add(ForkedServer.class.getName());
        command.addAll(List.of(arguments));
        output = folder.resolve("output");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            address = new InetSocketAddress(
                    InetAddress.ofLiteral("127.0.0.1"),
                    Integer.parseInt(awaitOutput("port (\\d+)\\.").group(1)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** A launcher with the tests' class path, unless an option names another. */
    static List<String> java(String... options) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(List.of(options));
        return command;
    }

    String output() throws IOException {
        return Files.readString(output);
    }

    Matcher awaitOutput(String regex) throws IOException {
        Pattern pattern = Pattern.compile(regex);
        eventually().untilAsserted(() -> assertThat(output()).containsPattern(pattern));
        Matcher matcher = pattern.matcher(output());
        assertThat(matcher.find()).isTrue();
        return matcher;
    }

    void release() throws IOException {
        process.getOutputStream().write(1);
        process.getOutputStream().flush();
    }

    /** Sends SIGTERM. {@link Process#destroy} would also close the input, which ends the program. */
    void terminate() {
        assertThat(process.toHandle().destroy()).isTrue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
