package dev.treadle.config;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads a key however it is spelt: with dots, dashes, underscores or capitals between its words. */
final class Keys {
    /** What a key stands for. The name is in words joined by dashes, and empty in a section that has none. */
    record Meaning(Section section, String name, Setting<?> setting) {
        String key() {
            return section.key(name, setting);
        }

        /** The same for every spelling of the name. */
        String identity() {
            return section.key(squashed(name), setting);
        }
    }

    private Keys() {}

    static boolean isOurs(String key) {
        return key.regionMatches(true, 0, "treadle", 0, 7) && (key.length() == 7 || "._".indexOf(key.charAt(7)) >= 0);
    }

    /** Whether settings could stand under it, as they do under {@code treadle.server.tls}. */
    static boolean isHeading(String key) {
        return key.matches(
                "treadle(\\.(clients|limits)|\\.limits\\.[^.]+|\\.(server|client|clients\\.[^.]+)(\\.tls)?)?");
    }

    static List<String> words(String key) {
        return Arrays.stream(key.replaceAll("(?<=[a-z0-9])(?=[A-Z])", " ")
                        .toLowerCase(Locale.ROOT)
                        .split("[^\\p{L}\\p{N}]+", -1))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    /** Two spellings of one thing are equal in this form. */
    static String squashed(String text) {
        return String.join("", words(text));
    }

    /** Returns null for a key that is not known. Of two settings that could end it, the longer counts. */
    static @Nullable Meaning read(String key) {
        List<String> words = words(key);
        for (Section section : Section.values()) {
            if (words.size() < 3 || !squashed(section.prefix).equals(words.get(0) + words.get(1))) {
                continue;
            }
            for (int start = section.named ? 3 : 2; start < (section.named ? words.size() : 3); start++) {
                String rest = String.join("", words.subList(start, words.size()));
                for (Setting<?> setting : section.settings()) {
                    if (rest.equals(setting.name().replace(".", "").replace("-", "")) && isWholeName(key, start)) {
                        return new Meaning(section, String.join("-", words.subList(2, start)), setting);
                    }
                }
            }
        }
        return null;
    }

    /** Where dots are used, the name is one part, so {@code billing.reed-timeout} is not the timeout of {@code billing-reed}. */
    private static boolean isWholeName(String key, int settingStart) {
        String[] parts = key.split("\\.", -1);
        return settingStart == 2
                || parts.length == 1
                || (parts.length > 3 && 2 + words(parts[2]).size() == settingStart);
    }
}
