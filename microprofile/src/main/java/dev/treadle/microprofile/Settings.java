package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import dev.treadle.config.Configuration;
import io.smallrye.config.DefaultValuesConfigSource;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.microprofile.config.spi.ConfigProviderResolver;
import org.eclipse.microprofile.config.spi.ConfigSource;

/** One set of sources, as Treadle's configuration and as MicroProfile's. */
record Settings(Configuration treadle, SmallRyeConfig microProfile) {
    static Settings of(Configuration base, Map<String, String> overrides) {
        SmallRyeConfigBuilder builder = new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .addDiscoveredInterceptors()
                .addDiscoveredConverters()
                .addDiscoveredCustomizers()
                // SmallRye Health would show anyone the message of a check's exception.
                .withDefaultValue("io.smallrye.health.uncheckedExceptionDataStyle", "none")
                .withSources(new PropertiesConfigSource(overrides, "the builder", Integer.MAX_VALUE));
        for (ConfigSource source : base.smallRye().getConfigSources()) {
            if (!(source instanceof DefaultValuesConfigSource)) {
                builder.withSources(source);
            }
        }
        SmallRyeConfig all = builder.build();
        return new Settings(overrides.isEmpty() ? base : Configuration.of(all), all);
    }

    /** The keys of a library that has settings of its own, with their values. */
    Map<String, Object> startingWith(String prefix) {
        Map<String, Object> values = new HashMap<>();
        for (String key : microProfile.getPropertyNames()) {
            if (key.startsWith(prefix)) {
                treadle.value(key).ifPresent(value -> values.put(key, value));
            }
        }
        return values;
    }

    /** Makes it what {@code ConfigProvider} gives, in place of any that was asked for earlier. */
    Registration publish() {
        ConfigProviderResolver resolver = ConfigProviderResolver.instance();
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        try {
            resolver.registerConfig(microProfile, loader);
        } catch (IllegalStateException _) {
            resolver.releaseConfig(resolver.getConfig(loader));
            resolver.registerConfig(microProfile, loader);
        }
        return () -> resolver.releaseConfig(microProfile);
    }
}
