package dev.treadle.config;

import static dev.treadle.config.Loaded.given;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.server.Server;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the declarations to the reference page on one side, and to the builders on the other. */
class ReferenceTest {
    private static final Set<Class<?>> PLAIN = Set.of(String.class, Duration.class, Path.class, URI.class);

    /** The first is not API, and the second only works out settings that have keys. */
    private static final Set<String> NO_SETTING = Set.of("settingNames", "heapForEach");

    /** The methods whose key has another name. */
    private static final Map<String, String> RENAMED =
            Map.of("header", "user-agent", "proxyCredentials", "proxy-user", "adaptive", "adaptive-max");

    private static Object plainBuilder(Section section) {
        return switch (section) {
            case SERVER -> Server.builder();
            case CLIENT, CLIENTS -> Client.builder();
            case LIMITS -> Limit.builder("a");
        };
    }

    private static Object builderWith(Section section, Setting<?> setting, String value) {
        Configuration config = given(section.key("a", setting) + "=" + value, "treadle.limits.a.adaptive-max=");
        return switch (section) {
            case SERVER -> config.server();
            case CLIENT -> config.client();
            case CLIENTS -> config.client("a");
            case LIMITS -> {
                Limit.Builder[] builder = new Limit.Builder[1];
                try {
                    config.limit("a", given -> builder[0] = given);
                } catch (ConfigurationException _) {
                    // It has no bound, but its builder is filled in.
                }
                yield builder[0];
            }
        };
    }

    /** A builder's fields, but for lambdas, which never compare equal. */
    private static Map<String, String> state(Object builder) throws ReflectiveOperationException {
        Map<String, String> state = new TreeMap<>();
        for (Field field : builder.getClass().getDeclaredFields()) {
            field.setAccessible(true);
            state.put(field.getName(), String.valueOf(field.get(builder)).replaceAll("\\$\\$Lambda.*", ""));
        }
        return state;
    }

    private static List<Method> plainSetters(Object builder) {
        return Arrays.stream(builder.getClass().getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers())
                        && method.getReturnType().isInstance(builder))
                .filter(method -> !NO_SETTING.contains(method.getName()))
                .filter(method -> Arrays.stream(method.getParameterTypes())
                        .allMatch(type -> type.isPrimitive() || type.isEnum() || PLAIN.contains(type)))
                .toList();
    }

    private static Optional<? extends Setting<?>> settingOf(Section section, Method method) {
        String name = Keys.squashed(RENAMED.getOrDefault(method.getName(), method.getName()));
        return section.settings().stream()
                .filter(setting -> Keys.squashed(setting.name()).equals(name))
                .findFirst();
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVER", "CLIENT", "LIMITS"})
    void theReferencePageListsEverySettingAsItIsDeclared(Section section) throws IOException {
        String table = section.settings().stream()
                .map(setting -> "| `%s` | %s | %s | %s |\n"
                        .formatted(setting.name(), setting.type(), setting.byDefault(), setting.meaning()))
                .collect(Collectors.joining(
                        "",
                        "| `" + section.prefix + (section.named ? "NAME." : "")
                                + "` | Type | Default | Meaning |\n|---|---|---|---|\n",
                        "\n"));
        assertThat(Files.readString(Path.of("../docs/configuration.md")) + "\n")
                .withFailMessage(() -> "docs/configuration.md should have this table:\n\n" + table)
                .contains(table);
    }

    @ParameterizedTest
    @EnumSource
    void everyPlainSettingOfABuilderHasAKey(Section section) {
        assertThat(plainSetters(plainBuilder(section)))
                .isNotEmpty()
                .filteredOn(method -> settingOf(section, method).isEmpty())
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aKeyDoesWhatTheMethodOfItsNameDoes(Section section) throws ReflectiveOperationException {
        for (Method method : plainSetters(plainBuilder(section))) {
            Setting<?> setting = settingOf(section, method).orElseThrow();
            Object sample = method.getParameterCount() != 1
                    ? null
                    : switch (setting.type()) {
                        case "count" -> 321;
                        case "size" -> 3_000_000;
                        case "duration" -> Duration.ofMillis(4321);
                        case "flag" -> !Values.flag(setting.byDefault());
                        default -> null;
                    };
            if (sample != null) {
                assertThat(state(builderWith(section, setting, sample.toString())))
                        .as(setting.name())
                        .isEqualTo(state(method.invoke(plainBuilder(section), sample)));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVER", "CLIENT", "LIMITS"})
    void theStatedDefaultsAreTheBuildersOwn(Section section) throws ReflectiveOperationException {
        // The builder leaves the address open until the start, and the others mean something only with another key.
        String apart = "host|port|adaptive-m..|tls\\..*|proxy-(user|password)";
        for (Setting<?> setting : section.settings()) {
            if (!setting.name().matches(apart) && !setting.byDefault().contains(" ")) {
                assertThat(state(builderWith(section, setting, setting.byDefault())))
                        .as(setting.name())
                        .isEqualTo(state(plainBuilder(section)));
            }
        }
    }
}
