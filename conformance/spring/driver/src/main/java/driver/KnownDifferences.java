package driver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The differences that are meant to stay. The head of {@code differences.txt} gives its syntax. */
final class KnownDifferences {
    /** A line of the file, which has to match something in the course of a run. */
    private static final class Glob {
        final String text;
        final Pattern pattern;
        boolean used;

        Glob(String text) {
            this.text = text;
            pattern = Pattern.compile(
                    Stream.of(text.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*")));
        }

        boolean matches(String line) {
            return pattern.matcher(line).matches();
        }

        boolean matchesAny(List<String> lines) {
            return lines.stream().anyMatch(this::matches);
        }
    }

    private record Entry(List<Glob> titles, List<Glob> conditions, List<Glob> required, List<Glob> optional) {
        boolean fits(List<String> tomcat, List<String> differing) {
            return (conditions.isEmpty() || conditions.stream().anyMatch(glob -> glob.matchesAny(tomcat)))
                    && required.stream().allMatch(glob -> glob.matchesAny(differing));
        }
    }

    private final List<Entry> entries = new ArrayList<>();

    KnownDifferences(Path file) throws IOException {
        for (String paragraph : Files.readString(file).split("\n\n")) {
            var entry = new Entry(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
            for (String line : paragraph.split("\n")) {
                if (line.startsWith("- ") || line.startsWith("+ ")) entry.required.add(new Glob(line));
                else if (line.startsWith("? ")) entry.optional.add(new Glob(line.substring(2)));
                else if (line.startsWith("= ")) entry.conditions.add(new Glob(line.substring(2)));
                else if (!line.startsWith("#")) entry.titles.add(new Glob(line));
            }
            if (entry.titles.isEmpty()) continue;
            if (!paragraph.startsWith("# ") || entry.required.isEmpty()) {
                throw new IllegalArgumentException(
                        "a difference needs a reason and a line that differs:\n" + paragraph);
            }
            entries.add(entry);
        }
    }

    /** Returns those of a reply's differing lines that no entry explains. */
    List<String> unexplained(String title, List<String> tomcat, List<String> differing) {
        var left = new ArrayList<>(differing);
        for (Entry entry : entries) {
            List<Glob> titles =
                    entry.titles.stream().filter(glob -> glob.matches(title)).toList();
            if (titles.isEmpty() || !entry.fits(tomcat, left)) continue;
            titles.forEach(glob -> glob.used = true);
            entry.required.forEach(glob -> left.removeIf(glob::matches));
            entry.optional.forEach(glob -> glob.used |= left.removeIf(glob::matches));
        }
        return left;
    }

    List<String> stale() {
        return entries.stream()
                .flatMap(entry -> Stream.concat(entry.titles.stream(), entry.optional.stream())
                        .filter(glob -> !glob.used)
                        .map(glob -> glob.text + " (with " + entry.required.getFirst().text + ")"))
                .toList();
    }
}
