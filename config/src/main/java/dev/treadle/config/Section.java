package dev.treadle.config;

import java.util.List;

/** The families of keys. */
enum Section {
    CLIENTS("treadle.clients.", true),
    CLIENT("treadle.client.", false),
    LIMITS("treadle.limits.", true),
    SERVER("treadle.server.", false);

    final String prefix;

    /** Whether a name of the application's stands between the prefix and the setting. */
    final boolean named;

    Section(String prefix, boolean named) {
        this.prefix = prefix;
        this.named = named;
    }

    List<? extends Setting<?>> settings() {
        return switch (this) {
            case SERVER -> ServerDraft.SETTINGS;
            case CLIENT, CLIENTS -> ClientDraft.SETTINGS;
            case LIMITS -> LimitDraft.SETTINGS;
        };
    }

    String key(String name, Setting<?> setting) {
        return prefix + (named ? name + "." : "") + setting.name();
    }
}
