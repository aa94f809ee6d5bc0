package dev.treadle.config;

import io.smallrye.config.ConfigSourceInterceptor;
import io.smallrye.config.ConfigSourceInterceptorContext;
import io.smallrye.config.ConfigSourceInterceptorFactory;
import io.smallrye.config.ConfigValue;
import io.smallrye.config.Expressions;
import io.smallrye.config.Priorities;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.OptionalInt;
import java.util.regex.Matcher;

/** Replaces each {@code ${...}} of a value, and changes nothing else. */
final class Expansion {
    private Expansion() {}

    /** One with profiles and expressions, and no source yet. */
    static SmallRyeConfigBuilder builder() {
        return new SmallRyeConfigBuilder().addDefaultInterceptors().withInterceptorFactories(new KeepDollars());
    }

    static ConfigValue raw(SmallRyeConfig config, String key) {
        return Expressions.withoutExpansion(() -> config.getConfigValue(key));
    }

    /** SmallRye's own failures quote the value, which may be a secret. */
    static ConfigValue expanded(SmallRyeConfig config, String key) {
        ConfigValue raw = raw(config, key);
        try {
            ConfigValue value = config.getConfigValue(key);
            if (value.getValue() != null || raw.getValue() == null) {
                return value;
            }
        } catch (IllegalArgumentException | NoSuchElementException _) {
            // It gets the same advice.
        }
        throw new ConfigurationException(
                List.of(Assignment.subject(key, raw) + " has a ${...} that names nothing, or leads back to itself"));
    }

    /** SmallRye makes one dollar sign of two, even in a password from the environment. This doubles them just before. */
    private static final class KeepDollars implements ConfigSourceInterceptorFactory {
        @Override
        public OptionalInt getPriority() {
            return OptionalInt.of(Priorities.LIBRARY + 299);
        }

        @Override
        public ConfigSourceInterceptor getInterceptor(ConfigSourceInterceptorContext unused) {
            return (context, name) -> {
                ConfigValue value = context.proceed(name);
                return value == null || value.getValue() == null || !Expressions.isEnabled()
                        ? value
                        : value.withValue(
                                value.getValue().replaceAll("\\$\\$(?!\\{)", Matcher.quoteReplacement("$$$$")));
            };
        }
    }
}
