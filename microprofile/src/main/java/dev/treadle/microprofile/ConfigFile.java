package dev.treadle.microprofile;

import io.smallrye.config.PropertiesConfigSourceLoader;
import org.eclipse.microprofile.config.spi.ConfigSource;
import org.eclipse.microprofile.config.spi.ConfigSourceProvider;

/**
 * Puts {@code microprofile-config.properties} under Treadle's own sources.
 *
 * @hidden
 */
public final class ConfigFile implements ConfigSourceProvider {
    @Override
    public Iterable<ConfigSource> getConfigSources(ClassLoader loader) {
        return PropertiesConfigSourceLoader.inClassPath(
                "META-INF/microprofile-config.properties", ConfigSource.DEFAULT_ORDINAL, loader);
    }
}
