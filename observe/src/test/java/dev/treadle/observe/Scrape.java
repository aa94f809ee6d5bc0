package dev.treadle.observe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prometheus's text format, read strictly: each line is well formed, each series has a type, and none comes twice. */
record Scrape(List<Sample> samples) {
    private static final Pattern LABEL = Pattern.compile("([a-zA-Z_]\\w*)=\"((?:[^\"\\\\]|\\\\[\\\\\"n])*+)\",?");
    private static final Pattern SAMPLE = Pattern.compile("([a-zA-Z_:][\\w:]*)(?:\\{(.*)})? (\\S+)");

    record Sample(String name, Map<String, String> labels, double value) {}

    static Scrape parse(String text) {
        assertThat(text).endsWith("\n");
        List<Sample> samples = new ArrayList<>();
        Set<Object> seen = new HashSet<>();
        String family = "no type yet";
        for (String line : text.lines().toList()) {
            if (line.matches("# TYPE \\S+ (counter|gauge|histogram|summary)")) {
                family = line.split(" ", -1)[2];
                assertThat(seen.add(family)).as(line).isTrue();
            } else if (!line.startsWith("# HELP ")) {
                Sample sample = sample(line);
                assertThat(sample.name).isIn(family, family + "_bucket", family + "_count", family + "_sum");
                assertThat(seen.add(List.of(sample.name, sample.labels)))
                        .as(line)
                        .isTrue();
                samples.add(sample);
            }
        }
        return new Scrape(samples);
    }

    private static Sample sample(String line) {
        Matcher sample = SAMPLE.matcher(line);
        assertThat(sample.matches()).as(line).isTrue();
        Map<String, String> labels = new HashMap<>();
        if (sample.group(2) != null) {
            String rest = LABEL.matcher(sample.group(2)).replaceAll(label -> {
                labels.put(label.group(1), label.group(2));
                return "";
            });
            assertThat(rest).as(line).isEmpty();
        }
        return new Sample(sample.group(1), labels, Double.parseDouble(sample.group(3)));
    }

    /** The sum of the series that have these labels, each as {@code name=value}. There must be one. */
    double sum(String name, String... labels) {
        List<Sample> found = named(name)
                .filter(sample -> Stream.of(labels)
                        .map(label -> label.split("=", 2))
                        .allMatch(label -> label[1].equals(sample.labels.get(label[0]))))
                .toList();
        assertThat(found)
                .as("%s %s among %s", name, List.of(labels), named(name).toList())
                .isNotEmpty();
        return found.stream().mapToDouble(Sample::value).sum();
    }

    Set<String> values(String name, String label) {
        return named(name).map(sample -> sample.labels.get(label)).collect(Collectors.toSet());
    }

    private Stream<Sample> named(String name) {
        return samples.stream().filter(sample -> sample.name.equals(name));
    }
}
