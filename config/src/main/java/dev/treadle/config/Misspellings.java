package dev.treadle.config;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Guesses what a key was meant to be. */
final class Misspellings {
    private static final int MAX_CHARS = 200;

    private Misspellings() {}

    /** The valid key that is fewest edits away. */
    static String nearest(String key) {
        String[] parts = key.toLowerCase(Locale.ROOT).split(key.contains(".") ? "\\." : "_", -1);
        String name = parts.length > 3 ? parts[2] : "NAME";
        String given = Keys.squashed(key.substring(0, Math.min(key.length(), MAX_CHARS)));
        return Arrays.stream(Section.values())
                .flatMap(section -> section.settings().stream().map(setting -> section.key(name, setting)))
                .min(Comparator.comparingInt(valid -> distance(given, Keys.squashed(valid))))
                .orElseThrow();
    }

    /** The setting behind a key that starts nearly as ours do, or with {@code nested}, has one of ours at its end. */
    static Optional<Keys.Meaning> astray(String key, boolean nested) {
        List<String> words = Keys.words(key);
        return IntStream.range(0, nested ? words.size() : Math.min(1, words.size()))
                .filter(start -> distance(words.get(start), "treadle") <= 1)
                .mapToObj(start -> "treadle_" + String.join("_", words.subList(start + 1, words.size())))
                .flatMap(mended -> Optional.ofNullable(Keys.read(mended)).stream())
                .findFirst();
    }

    /** The setting of {@code name} that a variable nearly is, as {@code BILLING_REED_TIMEOUT} is of {@code billing}. */
    static Optional<String> settingOf(String name, Keys.Meaning read) {
        if (!read.name().startsWith(name + "-")) {
            return Optional.empty();
        }
        String given = Keys.squashed(read.key());
        return read.section().settings().stream()
                .filter(setting -> !setting.equals(read.setting()))
                .map(setting -> read.section().key(name, setting))
                .filter(valid -> distance(given, Keys.squashed(valid)) <= 1)
                .findFirst();
    }

    /** Whether two names are a slip apart in a word that is too long to be a mere tag, such as {@code eu} or {@code db2}. */
    static boolean lookAlike(String name, String other) {
        List<String> others = Keys.words(other);
        return distance(Keys.squashed(name), Keys.squashed(other)) == 1
                && Keys.words(name).stream().anyMatch(word -> word.matches("\\p{L}{4,}") && !others.contains(word));
    }

    /** Insertions, deletions, replacements and swaps of neighbours. */
    private static int distance(String from, String to) {
        int[][] cost = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replaced = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replaced, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[from.length()][to.length()];
    }
}
