package dev.treadle.config;

import io.smallrye.config.ConfigValue;
import io.smallrye.config.MapBackedConfigValueConfigSource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.spi.ConfigSource;
import org.jspecify.annotations.Nullable;

/** Finds the files of a configuration, and makes sources of them that know their lines. */
final class ConfigFiles {
    private static final String KIND = "the file ";

    private ConfigFiles() {}

    /** Each has an ordinal of its own, from {@code highest} down. The strongest profile is the first. */
    static List<ConfigSource> usual(List<String> profiles, int highest) {
        List<String> names = Stream.concat(profiles.stream().map(profile -> "-" + profile), Stream.of(""))
                .flatMap(tag -> Stream.of(".properties", ".yaml", ".yml").map(end -> "application" + tag + end))
                .toList();
        List<ConfigSource> sources = new ArrayList<>();
        for (String folder : List.of("config", "")) {
            names.stream()
                    .map(name -> Path.of(folder, name))
                    .filter(Files::exists)
                    .forEach(file -> sources.add(named(file, highest - sources.size())));
        }
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        for (String name : names) {
            try (InputStream in = loader.getResourceAsStream(name)) {
                if (in != null) {
                    sources.add(source(name, name + " on the class path", in.readAllBytes(), highest - sources.size()));
                }
            } catch (IOException e) {
                throw unreadable(name, e.toString());
            }
        }
        return sources;
    }

    static ConfigSource named(Path file, int ordinal) {
        try {
            return source(file.toString(), file.toString(), Files.readAllBytes(file), ordinal);
        } catch (NoSuchFileException _) {
            throw unreadable(file.toString(), "there is no " + file.toAbsolutePath());
        } catch (IOException e) {
            throw unreadable(file.toString(), e.toString());
        }
    }

    static boolean isFile(@Nullable String sourceName) {
        return String.valueOf(sourceName).startsWith(KIND);
    }

    private static ConfigurationException unreadable(String file, String problem) {
        return new ConfigurationException(List.of(KIND + file + " cannot be read: " + problem));
    }

    private static ConfigSource source(String name, String description, byte[] bytes, int ordinal) {
        Map<String, ConfigValue> values = new LinkedHashMap<>();
        FileSyntax.Sink sink = (key, text, line) -> {
            ConfigValue earlier = values.put(
                    key,
                    ConfigValue.builder()
                            .withName(key)
                            .withValue(text)
                            .withRawValue(text)
                            .withConfigSourceName(KIND + description)
                            .withConfigSourceOrdinal(ordinal)
                            .withLineNumber(line)
                            .build());
            if (earlier != null && !earlier.getValue().strip().equals(text.strip())) {
                throw new IllegalArgumentException(
                        key + " has two values, at lines " + earlier.getLineNumber() + " and " + line);
            }
        };
        try {
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString()
                    .replaceFirst("^\uFEFF+", "");
            if (text.contains("\0")) {
                throw new CharacterCodingException();
            }
            if (name.matches("(?i).*\\.ya?ml")) {
                FileSyntax.readYaml(text, sink);
            } else {
                FileSyntax.readProperties(text, sink);
            }
        } catch (CharacterCodingException _) {
            throw unreadable(description, "it is not UTF-8; save it in that encoding");
        } catch (IOException | IllegalArgumentException e) {
            throw unreadable(description, String.valueOf(e.getMessage()));
        }
        return new MapBackedConfigValueConfigSource(KIND + description, values, ordinal) {
            private static final long serialVersionUID = 1L;
        };
    }
}
