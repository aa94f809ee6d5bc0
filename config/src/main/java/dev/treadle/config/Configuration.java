package dev.treadle.config;

import dev.treadle.client.ClientBuilder;
import dev.treadle.concurrent.Limit;
import dev.treadle.server.ServerBuilder;
import io.smallrye.config.ConfigValue;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.microprofile.config.spi.ConfigSource;

/**
 * An application's configuration, whose {@code treadle.*} keys have all been checked. Immutable.
 *
 * {@snippet :
 * Configuration config = Configuration.load();
 * Client billing = config.client("billing").build();
 * Server server = config.server().handler(app).start();
 * }
 *
 * <p>System properties win over environment variables, and those over {@code application.properties} or {@code
 * application.yaml}: in {@code config/}, then in the working directory, then on the class path.
 */
public final class Configuration {
    private static final int SYSTEM_PROPERTIES = 400;
    private static final int ENVIRONMENT = 300;
    private static final int FILES = 200;

    private final SmallRyeConfig source;
    private final Assignments assignments;

    private Configuration(SmallRyeConfig source) {
        this.source = source;
        this.assignments = new Assignments(source);
        // So that a value which only a builder can judge also stops the start, and not the first use.
        assignments.check(this::server);
        assignments.check(this::client);
        assignments.names(Section.CLIENTS).forEach(name -> assignments.check(() -> client(name)));
        // A limit may get its bound from the application, so only its values can be judged here.
        assignments
                .names(Section.LIMITS)
                .forEach(name -> assignments.check(
                        () -> assignments.apply(new LimitDraft(name), LimitDraft.SETTINGS, Section.LIMITS, name)));
        assignments.throwIfFaulty();
    }

    /**
     * Reads the usual sources.
     *
     * @throws ConfigurationException with every key that is unknown or has a bad value, and where each came from
     */
    public static Configuration load() {
        return load(ConfigFiles.usual(FILES));
    }

    /** Reads one properties or YAML file in place of the usual ones. The environment and system properties still win. */
    public static Configuration load(Path file) {
        return load(List.of(ConfigFiles.named(file, FILES)));
    }

    private static Configuration load(List<ConfigSource> files) {
        return of(new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .addDiscoveredSources()
                .withSources(files)
                .withSources(
                        new PropertiesConfigSource(System.getProperties(), "the system properties", SYSTEM_PROPERTIES))
                .withSources(new EnvConfigSource(System.getenv(), ENVIRONMENT))
                .build());
    }

    /** Only these keys and values, as for a test. */
    public static Configuration of(Map<String, String> values) {
        return of(new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .withSources(new PropertiesConfigSource(values, "the given map", FILES))
                .build());
    }

    /** From sources of the application's choosing. */
    public static Configuration of(SmallRyeConfig config) {
        return new Configuration(config);
    }

    /** A builder with {@code treadle.server.*} applied. It still needs a handler. */
    public ServerBuilder server() {
        return assignments
                .apply(new ServerDraft(), ServerDraft.SETTINGS, Section.SERVER, "")
                .finish();
    }

    /** A builder with {@code treadle.client.*} applied. */
    public ClientBuilder client() {
        return assignments
                .apply(new ClientDraft(Section.CLIENT.prefix), ClientDraft.SETTINGS, Section.CLIENT, "")
                .finish();
    }

    /**
     * A builder with {@code treadle.client.*} applied, and then {@code treadle.clients.NAME.*}.
     *
     * @throws ConfigurationException if no key has that name
     */
    public ClientBuilder client(String name) {
        assignments.require(Section.CLIENTS, name);
        ClientDraft draft = assignments.apply(
                new ClientDraft(Section.CLIENTS.prefix + name + "."), ClientDraft.SETTINGS, Section.CLIENT, "");
        return assignments
                .apply(draft, ClientDraft.SETTINGS, Section.CLIENTS, name)
                .finish();
    }

    /**
     * A new limit from {@code treadle.limits.NAME.*}.
     *
     * @throws ConfigurationException if no key has that name
     */
    public Limit limit(String name) {
        assignments.require(Section.LIMITS, name);
        return limit(name, _ -> {});
    }

    /** A new limit with the application's own defaults, which {@code treadle.limits.NAME.*} overrides. */
    public Limit limit(String name, Consumer<Limit.Builder> defaults) {
        LimitDraft draft = new LimitDraft(name);
        defaults.accept(draft.builder);
        return assignments
                .apply(draft, LimitDraft.SETTINGS, Section.LIMITS, name)
                .finish();
    }

    /** One of the application's own values. */
    public Optional<String> value(String key) {
        return source.getOptionalValue(key, String.class).map(String::strip);
    }

    /** One of the application's own values, written as {@code 30s} or {@code 1h30m}. */
    public Optional<Duration> duration(String key) {
        return parsed(key, Values::duration);
    }

    /** One of the application's own values, written as {@code 16MiB}, in bytes. */
    public Optional<Long> size(String key) {
        return parsed(key, Values::size);
    }

    private <T> Optional<T> parsed(String key, Function<String, T> parser) {
        try {
            return value(key).map(parser);
        } catch (IllegalArgumentException e) {
            throw new ConfigurationException(
                    List.of(key + " (" + Assignment.origin(source.getConfigValue(key)) + ") " + e.getMessage()));
        }
    }

    /** Everything else that SmallRye offers, such as conversions and mappings. */
    public SmallRyeConfig smallRye() {
        return source;
    }

    /**
     * The keys of Treadle that are set, and those of the files, for showing. The value is empty unless it is a setting of
     * Treadle's that is no secret, or its key is among those given.
     */
    public SortedMap<String, Optional<String>> visible(String... safeKeys) {
        SortedMap<String, Optional<String>> all = new TreeMap<>();
        for (String key : source.getPropertyNames()) {
            ConfigValue value = source.getConfigValue(key);
            if (!Assignments.isOurs(key) && ConfigFiles.isFile(value)) {
                all.put(key, Optional.empty());
            }
        }
        assignments.forEach(
                given -> all.put(given.key(), given.setting().secret() ? Optional.empty() : Optional.of(given.text())));
        for (String key : safeKeys) {
            value(key).ifPresent(value -> all.put(key, Optional.of(value)));
        }
        return all;
    }
}
