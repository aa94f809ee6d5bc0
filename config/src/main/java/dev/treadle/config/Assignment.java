package dev.treadle.config;

import io.smallrye.config.ConfigValue;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;

/** A value that a source has for one of Treadle's keys. */
record Assignment(Keys.Meaning meaning, ConfigValue value) {
    /** By source, and within one source, a profile's value over a plain one. */
    static final Comparator<Assignment> STRENGTH = Comparator.<Assignment>comparingInt(
                    given -> given.value.getSourceOrdinal())
            .thenComparing(given -> given.value.getProfile() != null);

    private static final Set<String> NOTHING = Set.of("none", "off");

    /** The start of a sentence about a key. */
    static String subject(String key, ConfigValue value) {
        String source = String.valueOf(value.getSourceName());
        return key.replaceAll("\\p{Cc}", "?") + " (from "
                + (source.startsWith("EnvConfigSource")
                        ? "the environment"
                        : source.replaceFirst("^PropertiesConfigSource\\[source=(.*)]$", "$1"))
                + (value.getLineNumber() > 0 ? ", line " + value.getLineNumber() : "") + ")";
    }

    String subject() {
        return subject(value.getName(), value);
    }

    String key() {
        return meaning.key();
    }

    Setting<?> setting() {
        return meaning.setting();
    }

    /** A space at the end of a line is invisible, but one in a password is a part of it. */
    String text() {
        return setting().secret() ? value.getValue() : Values.trim(value.getValue());
    }

    /** Whether it asks for the default, so that a stronger source can undo a weaker one. */
    boolean isUnset() {
        return text().isEmpty()
                || (!setting().secret()
                        && NOTHING.contains(setting().byDefault())
                        && NOTHING.contains(text().toLowerCase(Locale.ROOT)));
    }

    /** Free text keeps its {@code ${...}}, which may stand for a secret. So may the path of a URI that is in no file. */
    String shown() {
        String written = written();
        return key().endsWith(".base-uri") && !ConfigFiles.isFile(value.getSourceName())
                ? written.replaceFirst("^(\\w+://[^/]+)/.+", "$1/(hidden)")
                : written;
    }

    private String written() {
        return setting().type().equals(Setting.Type.TEXT.name()) && value.getRawValue() != null
                ? Values.trim(value.getRawValue())
                : text();
    }
}
