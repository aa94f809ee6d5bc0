package dev.treadle.config;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The values that a configuration has for Treadle's settings, by {@link Keys.Meaning#identity}. */
record Assignments(Map<String, Assignment> byIdentity) {
    Collection<Assignment> all() {
        return byIdentity.values();
    }

    /** Takes a draft through the values of a section, and then finishes it. */
    <D, R> R build(D draft, List<Setting<D>> settings, Section section, String name, Function<D, R> finish) {
        List<String> faults = new ArrayList<>();
        List<Assignment> applied = new ArrayList<>();
        for (Setting<D> setting : settings) {
            Assignment given = find(section, name, setting);
            if (given != null && !given.isUnset()) {
                try {
                    setting.apply().accept(draft, given.text());
                    applied.add(given);
                } catch (IllegalArgumentException e) {
                    faults.add(given.subject() + ": " + e.getMessage());
                }
            }
        }
        try {
            if (faults.isEmpty()) {
                return finish.apply(draft);
            }
        } catch (Conflict e) {
            String subjects = applied.stream()
                    .filter(given -> given.setting().name().matches(e.settings))
                    .map(Assignment::subject)
                    .collect(Collectors.joining(" and "));
            faults.add((subjects.isEmpty() ? section.prefix + name : subjects) + ": " + e.getMessage());
        }
        throw new ConfigurationException(faults);
    }

    private @Nullable Assignment find(Section section, String name, Setting<?> setting) {
        Assignment own = byIdentity.get(new Keys.Meaning(section, name, setting).identity());
        return own == null && section == Section.CLIENTS ? find(Section.CLIENT, "", setting) : own;
    }

    Set<String> names(Section section) {
        return all().stream()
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

    /** Names are the application's to choose, so a slip in one can only be suspected. */
    void warnOfNamesLike(Section section, String name) {
        for (Assignment given : all()) {
            if (given.meaning().section() == section
                    && Misspellings.lookAlike(name, given.meaning().name())) {
                Survey.LOG.log(Level.WARNING, given.subject() + " does not apply to " + name + ", whose name is close");
            }
        }
    }
}
