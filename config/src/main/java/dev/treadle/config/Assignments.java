package dev.treadle.config;

import io.smallrye.config.ConfigValue;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.SmallRyeConfig;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.spi.ConfigSource;

/** The values that a configuration has for Treadle's keys, and all that is wrong with them. */
final class Assignments {
    /** What Kubernetes puts in the environment for each service, one whose name starts with treadle included. */
    private static final Pattern SERVICE_LINK =
            Pattern.compile(".*_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_\\d+_(TCP|UDP|SCTP).*)");

    private final Map<String, Assignment> byKey = new TreeMap<>();
    private final Set<String> faults = new TreeSet<>();

    Assignments(SmallRyeConfig config) {
        Set<String> seen = new HashSet<>();
        // The environment lists each variable in lower case with dots too, which is no key of anybody's.
        for (ConfigSource source : config.getConfigSources()) {
            for (String name : source.getPropertyNames()) {
                boolean derived = source instanceof EnvConfigSource
                        && name.contains(".")
                        && source.getPropertyNames()
                                .contains(name.toUpperCase(Locale.ROOT).replace('.', '_'));
                String key = withoutProfile(name, config.getProfiles());
                if (!derived && isOurs(key) && seen.add(key)) {
                    take(config, key, source instanceof EnvConfigSource);
                }
            }
        }
    }

    /** A key of a profile that is not active keeps its prefix, and so is not ours. */
    private static String withoutProfile(String key, List<String> active) {
        int dot = key.indexOf('.');
        boolean applies = key.startsWith("%")
                && dot > 0
                && Arrays.stream(key.substring(1, dot).split(",", -1)).anyMatch(active::contains);
        return applies ? key.substring(dot + 1) : key;
    }

    static boolean isOurs(String key) {
        return key.regionMatches(true, 0, "treadle", 0, 7) && (key.length() == 7 || "._".indexOf(key.charAt(7)) >= 0);
    }

    private void take(SmallRyeConfig config, String key, boolean variable) {
        ConfigValue value = config.getConfigValue(key);
        if (variable
                && (SERVICE_LINK.matcher(key).matches()
                        || String.valueOf(value.getValue()).matches("(tcp|udp|sctp)://.*"))) {
            return;
        }
        Keys.Meaning meaning = Keys.read(key);
        String subject = key.replaceAll("\\p{Cc}", "?") + " (" + Assignment.origin(value) + ")";
        if (meaning == null) {
            faults.add(subject + " is not a setting; the nearest is " + Keys.nearest(key));
        } else if (value.getValue() == null) {
            faults.add(subject + " has a ${...} that names nothing");
        } else {
            byKey.merge(Keys.squashed(meaning.key()), new Assignment(meaning, value), this::stronger);
        }
    }

    private Assignment stronger(Assignment one, Assignment other) {
        int order =
                Integer.compare(one.value().getSourceOrdinal(), other.value().getSourceOrdinal());
        if (order == 0 && !one.text().equals(other.text())) {
            faults.add(one.subject() + " and " + other.subject() + " are one setting, with two values");
        }
        return order >= 0 ? one : other;
    }

    /** Applies a section's values. An empty one stands for the default, so that a stronger source can unset a key. */
    <D> D apply(D draft, List<Setting<D>> settings, Section section, String name) {
        List<String> failed = new ArrayList<>();
        for (Setting<D> setting : settings) {
            Assignment given = byKey.get(Keys.squashed(section.key(name, setting)));
            try {
                if (given != null && !given.text().isEmpty()) {
                    setting.apply().accept(draft, given.text());
                }
            } catch (IllegalArgumentException e) {
                failed.add(Objects.requireNonNull(given).subject() + ": " + e.getMessage());
            }
        }
        if (!failed.isEmpty()) {
            throw new ConfigurationException(failed);
        }
        return draft;
    }

    Set<String> names(Section section) {
        return byKey.values().stream()
                .map(Assignment::meaning)
                .filter(meaning -> meaning.section() == section)
                .map(Keys.Meaning::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    void require(Section section, String name) {
        Set<String> known = names(section);
        if (known.stream().noneMatch(other -> Keys.squashed(other).equals(Keys.squashed(name)))) {
            throw new ConfigurationException(List.of("no key starts with " + section.prefix + name + "."
                    + (known.isEmpty() ? "" : "; the names there are " + known)));
        }
    }

    void forEach(Consumer<Assignment> action) {
        byKey.values().forEach(action);
    }

    /** Notes the faults that some work finds. */
    void check(Runnable work) {
        try {
            work.run();
        } catch (ConfigurationException e) {
            faults.addAll(e.faults());
        }
    }

    void throwIfFaulty() {
        if (!faults.isEmpty()) {
            throw new ConfigurationException(faults);
        }
    }
}
