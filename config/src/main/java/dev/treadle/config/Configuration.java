package dev.treadle.config;

import dev.treadle.client.ClientBuilder;
import dev.treadle.concurrent.Limit;
import dev.treadle.server.ServerBuilder;
import io.smallrye.config.ConfigValue;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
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
        Set<String> faults = new TreeSet<>();
        this.source = source;
        this.assignments = new Assignments(Survey.of(source, faults));
        // So that a value which only a builder can judge also stops the start, and not the first use.
        check(faults, () -> server(new ServerDraft(), ServerDraft::check));
        check(faults, this::client);
        for (String name : assignments.names(Section.CLIENTS)) {
            check(faults, () -> client(Section.CLIENTS, name));
        }
        for (String name : assignments.names(Section.LIMITS)) {
            check(faults, () -> limit(new LimitDraft(name), name, LimitDraft::check));
        }
        if (!faults.isEmpty()) {
            throw new ConfigurationException(faults);
        }
    }

    private static void check(Set<String> faults, Runnable trial) {
        try {
            trial.run();
        } catch (ConfigurationException e) {
            faults.addAll(e.faults());
        }
    }

    /**
     * Reads the usual sources.
     *
     * @throws ConfigurationException with every key that is unknown or has a bad value, and where each came from
     */
    public static Configuration load() {
        // A plain file can choose the profiles, whose own files are then read too.
        SmallRyeConfig plain = over(ConfigFiles.usual(List.of(), FILES));
        return of(plain.getProfiles().isEmpty() ? plain : over(ConfigFiles.usual(plain.getProfiles(), FILES)));
    }

    /** Reads one properties or YAML file in place of the usual ones. The environment and system properties still win. */
    public static Configuration load(Path file) {
        return of(over(List.of(ConfigFiles.named(file, FILES))));
    }

    private static SmallRyeConfig over(List<ConfigSource> files) {
        return Expansion.builder()
                .addDiscoveredSources()
                .withSources(files)
                .withSources(
                        new PropertiesConfigSource(System.getProperties(), "the system properties", SYSTEM_PROPERTIES))
                .withSources(Environment.source(System.getenv(), ENVIRONMENT))
                .build();
    }

    /** Only these keys and values, as for a test. */
    public static Configuration of(Map<String, String> values) {
        return of(Expansion.builder()
                .withSources(new PropertiesConfigSource(values, "the given map", FILES))
                .build());
    }

    /** From sources of the application's choosing. */
    public static Configuration of(SmallRyeConfig config) {
        return new Configuration(config);
    }

    /** A builder with {@code treadle.server.*} applied. It still needs a handler. */
    public ServerBuilder server() {
        return server(_ -> {});
    }

    /** {@link #server()} with the application's own defaults, which the configuration overrides. */
    public ServerBuilder server(Consumer<ServerBuilder> defaults) {
        ServerDraft draft = new ServerDraft();
        defaults.accept(draft.builder);
        return server(draft, ServerDraft::finish);
    }

    private <R> R server(ServerDraft draft, Function<ServerDraft, R> finish) {
        return assignments.build(draft, ServerDraft.SETTINGS, Section.SERVER, "", finish);
    }

    /** A builder with {@code treadle.client.*} applied. */
    public ClientBuilder client() {
        return client(Section.CLIENT, "");
    }

    /**
     * A builder with {@code treadle.client.*} applied, and then {@code treadle.clients.NAME.*}.
     *
     * @throws ConfigurationException if no key has that name
     */
    public ClientBuilder client(String name) {
        assignments.require(Section.CLIENTS, name);
        assignments.warnOfNamesLike(Section.CLIENTS, name);
        return client(Section.CLIENTS, name);
    }

    private ClientBuilder client(Section section, String name) {
        return assignments.build(new ClientDraft(), ClientDraft.SETTINGS, section, name, ClientDraft::finish);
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
        assignments.warnOfNamesLike(Section.LIMITS, name);
        return limit(draft, name, LimitDraft::finish);
    }

    private <R> R limit(LimitDraft draft, String name, Function<LimitDraft, R> finish) {
        return assignments.build(draft, LimitDraft.SETTINGS, Section.LIMITS, name, finish);
    }

    /** One of the application's own values, as it was written. An empty one is absent. */
    public Optional<String> value(String key) {
        return Optional.ofNullable(Expansion.expanded(source, key).getValue()).filter(text -> !text.isEmpty());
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
            return value(key).map(Values::trim).map(parser);
        } catch (IllegalArgumentException e) {
            throw new ConfigurationException(
                    List.of(Assignment.subject(key, source.getConfigValue(key)) + ": " + e.getMessage()));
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
            ConfigValue value = Expansion.raw(source, key);
            if (!Keys.isOurs(key) && !key.startsWith("%") && ConfigFiles.isFile(value.getSourceName())) {
                all.put(key, Optional.empty());
            }
        }
        assignments
                .all()
                .forEach(given ->
                        all.put(given.key(), given.setting().secret() ? Optional.empty() : Optional.of(given.shown())));
        for (String key : safeKeys) {
            value(key).ifPresent(value -> all.put(key, Optional.of(value)));
        }
        return all;
    }
}
