package dev.treadle.config;

import io.smallrye.config.ConfigValue;

/** A value that a source has for one of Treadle's keys. */
record Assignment(Keys.Meaning meaning, ConfigValue value) {
    static String origin(ConfigValue value) {
        String source = String.valueOf(value.getSourceName());
        return "from "
                + (source.startsWith("EnvConfigSource")
                        ? "the environment"
                        : source.replaceFirst("^PropertiesConfigSource\\[source=(.*)]$", "$1"))
                + (value.getLineNumber() > 0 ? ", line " + value.getLineNumber() : "");
    }

    String key() {
        return meaning.key();
    }

    Setting<?> setting() {
        return meaning.setting();
    }

    /** A space at the end of a line is invisible, but one in a password is a part of it. */
    String text() {
        return setting().secret() ? value.getValue() : value.getValue().strip();
    }

    /** The start of a sentence about it. */
    String subject() {
        return value.getName() + " (" + origin(value) + ")";
    }
}
