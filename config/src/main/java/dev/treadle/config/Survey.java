package dev.treadle.config;

import io.smallrye.config.ConfigValue;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.MapBackedConfigValueConfigSource;
import io.smallrye.config.SmallRyeConfig;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.spi.ConfigSource;

/** Goes through every key of every source, for the values of Treadle's settings and for keys that were meant as such. */
final class Survey {
    static final System.Logger LOG = System.getLogger("dev.treadle.config");

    /** {@code %dev,test.key}, or {@code _DEV_KEY} in the environment. */
    private static final Pattern PROFILED = Pattern.compile("(?:%([^.]+)\\.|_(\\w+?)_(?=TREADLE_))(.*)");

    private final SmallRyeConfig config;
    private final Collection<String> faults;
    private final Map<String, Assignment> found = new TreeMap<>();

    private Survey(SmallRyeConfig config, Collection<String> faults) {
        this.config = config;
        this.faults = faults;
    }

    /** The strongest value of each setting, by {@link Keys.Meaning#identity}. */
    static Map<String, Assignment> of(SmallRyeConfig config, Collection<String> faults) {
        Survey survey = new Survey(config, faults);
        for (ConfigSource source : config.getConfigSources()) {
            (source instanceof EnvConfigSource variables ? Environment.names(variables) : source.getPropertyNames())
                    .forEach(name -> survey.visit(source, name));
        }
        survey.found.values().forEach(survey::checkName);
        return survey.found;
    }

    private void visit(ConfigSource source, String name) {
        Matcher profiled = PROFILED.matcher(name);
        String key = profiled.matches() ? profiled.group(3) : name;
        Keys.Meaning meaning = Keys.isOurs(key) ? Keys.read(key) : null;
        if (meaning == null) {
            checkOther(source, name, key);
        } else if (!profiled.matches() || isActive(Objects.requireNonNullElse(profiled.group(1), profiled.group(2)))) {
            try {
                found.merge(
                        meaning.identity(), new Assignment(meaning, Expansion.expanded(config, key)), this::stronger);
            } catch (ConfigurationException e) {
                faults.addAll(e.faults());
            }
        }
    }

    private boolean isActive(String profiles) {
        return Arrays.stream(profiles.split(",", -1))
                .anyMatch(profile -> config.getProfiles().stream()
                        .anyMatch(active -> Keys.squashed(active).equals(Keys.squashed(profile))));
    }

    private Assignment stronger(Assignment one, Assignment other) {
        int order = Assignment.STRENGTH.compare(one, other);
        if (order == 0 && !one.text().equals(other.text())) {
            faults.add(one.subject() + " and " + other.subject() + " are one setting, with two values");
        }
        if (order == 0) {
            // SmallRye also finds a variable under a file's spelling, but its own is the one to show.
            return one.value().getName().contains(".") ? other : one;
        }
        return order > 0 ? one : other;
    }

    private void checkOther(ConfigSource source, String name, String key) {
        boolean file = ConfigFiles.isFile(source.getName());
        if (Keys.isOurs(key)) {
            if (!(Keys.isHeading(key) && "".equals(source.getValue(name)))) {
                faults.add(unknown(subject(source, name), Misspellings.nearest(key)));
            }
            return;
        }
        Misspellings.astray(key, file).ifPresent(meant -> faults.add(unknown(subject(source, name), meant.key())));
        Keys.Meaning meant = file ? Keys.read("treadle." + key) : null;
        if (meant != null) {
            // The application may have a server.port of its own, but not under an empty heading of ours.
            String problem = subject(source, name) + " is not read by Treadle; its own key is " + meant.key();
            if ("".equals(source.getValue("treadle"))) {
                faults.add(problem);
            } else if (Expansion.raw(config, meant.key()).getValue() == null) {
                LOG.log(Level.WARNING, problem);
            }
        }
    }

    /** No dot ends a name in a variable, so a slip in its setting can pass for a longer name. */
    private void checkName(Assignment given) {
        if (!given.value().getName().contains(".")) {
            found.values().stream()
                    .map(Assignment::meaning)
                    .filter(other -> other.section() == given.meaning().section())
                    .flatMap(other -> Misspellings.settingOf(other.name(), given.meaning()).stream())
                    .findFirst()
                    .ifPresent(meant -> faults.add(unknown(given.subject(), meant)));
        }
    }

    private static String unknown(String subject, String nearest) {
        return subject + " is not a setting; the nearest is " + nearest;
    }

    private static String subject(ConfigSource source, String name) {
        return Assignment.subject(
                name,
                source instanceof MapBackedConfigValueConfigSource file
                        ? file.getConfigValue(name)
                        : ConfigValue.builder()
                                .withConfigSourceName(source.getName())
                                .build());
    }
}
