package dev.treadle.config;

import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Ways to get a configuration, or what is wrong with it. */
final class Loaded {
    private Loaded() {}

    /** From {@code key=value} pairs. */
    static Configuration given(String... pairs) {
        return Configuration.of(map(pairs));
    }

    static Map<String, String> map(String... pairs) {
        return Arrays.stream(pairs)
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    static Configuration file(Path file, String text) throws IOException {
        return Configuration.load(Files.writeString(file, text));
    }

    static String fault(ThrowingCallable loading) {
        ConfigurationException thrown = catchThrowableOfType(ConfigurationException.class, loading);
        assertNotNull(thrown, "the configuration was accepted");
        return thrown.getMessage();
    }

    static Map<String, String> shown(Configuration config) {
        Map<String, String> shown = new TreeMap<>();
        config.visible().forEach((key, value) -> shown.put(key, value.orElse("hidden")));
        return shown;
    }
}
