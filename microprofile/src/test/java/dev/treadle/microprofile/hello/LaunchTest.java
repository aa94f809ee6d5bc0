package dev.treadle.microprofile.hello;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LaunchTest {
    private static final Pattern OPTIONAL = Pattern.compile(
            "hibernate|narayana|agroal|jakarta\\.(persistence|transaction)|fault-tolerance|open-?api|jwt|rest-client|slf4j|test-classes");

    @Test
    void oneClassInAJarServesWithNoOptionalLibraryAndStopsOnASignal(@TempDir Path folder) throws Exception {
        Path jar = folder.resolve("an app.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
                InputStream in = Hello.class.getResourceAsStream("Hello.class")) {
            out.putNextEntry(new JarEntry(Hello.class.getName().replace('.', '/') + ".class"));
            in.transferTo(out);
        }
        String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !OPTIONAL.matcher(Path.of(entry).getFileName().toString())
                        .find())
                .collect(Collectors.joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dtreadle.server.port=0",
                        "-Dtreadle.server.exit-delay=0",
                        "-cp",
                        jar + File.pathSeparator + libraries,
                        Hello.class.getName())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader output = process.inputReader();
                Client client = Client.builder().build()) {
            assertThat(client.send(Request.get(address(output) + "/hello"))
                            .body()
                            .text())
                    .isEqualTo("Hello");
            process.toHandle().destroy();
            assertThat(output.lines()).contains("destroyed");
            try (Stream<Path> files = Files.list(folder)) {
                assertThat(files).containsExactly(jar);
            }
        } finally {
            process.destroyForcibly();
        }
    }

    private static String address(BufferedReader output) throws IOException {
        StringBuilder seen = new StringBuilder();
        for (String line; (line = output.readLine()) != null; seen.append(line).append('\n')) {
            Matcher listening = Pattern.compile("listening on (http://\\S+)").matcher(line);
            if (listening.find()) {
                return listening.group(1);
            }
        }
        throw new AssertionError("it never listened:\n" + seen);
    }
}
