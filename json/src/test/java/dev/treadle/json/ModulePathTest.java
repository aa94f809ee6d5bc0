package dev.treadle.json;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ModulePathTest {
    @Test
    void theModuleWorksWithItsDependenciesOnTheModulePath() throws Exception {
        String modules = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.matches(".*(test-classes|surefire|jspecify).*"))
                .collect(Collectors.joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "--module-path=" + modules,
                        "--patch-module=dev.treadle.json=target/test-classes",
                        "--module=dev.treadle.json/" + Use.class.getName())
                .redirectErrorStream(true)
                .start();
        assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("Point[x=7]");
    }

    public static final class Use {
        public record Point(int x) {}

        public static void main() throws Exception {
            System.out.println(Json.JSON.read(Json.JSON.reply(Map.of("x", 7)), Point.class));
        }
    }
}
