package dev.treadle.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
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
                        "--patch-module=dev.treadle.config=target/test-classes",
                        "--module=dev.treadle.config/" + Use.class.getName())
                .redirectErrorStream(true)
                .start();
        assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("treadle.server.port=Optional[81]");
    }

    public static final class Use {
        public static void main() throws Exception {
            Path file = Files.writeString(Path.of("target", "module-path.yaml"), "treadle.server.port: ${nothing:81}");
            System.out.println(Configuration.load(file).visible());
        }
    }
}
