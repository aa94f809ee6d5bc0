package dev.treadle.config;

import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Turns the text of a file into flat keys, each with its line. A fault is an {@link IllegalArgumentException}. */
final class FileSyntax {
    private static final int MAX_DEPTH = 50;

    /** In the indentation or around a key's colon, where YAML would take it for text. */
    private static final Pattern NO_BREAK_SPACE = Pattern.compile("(?m)^ *(?:\\x{a0}|[\\w.-]+(?::\\x{a0}|\\x{a0}:))");

    @FunctionalInterface
    interface Sink {
        void put(String key, String value, int line);
    }

    private FileSyntax() {}

    /** The JDK reads each entry alone, so that its line is known and a repeat is seen. */
    static void readProperties(String text, Sink sink) throws IOException {
        List<String> lines = text.lines().toList();
        for (int first = 0, last = 0; first < lines.size(); first = ++last) {
            boolean comment = lines.get(first).stripLeading().matches("[#!].*");
            while (!comment && last + 1 < lines.size() && continues(lines.get(last))) {
                last++;
            }
            String written = String.join("\n", lines.subList(first, last + 1));
            Properties entry = new Properties();
            try {
                entry.load(new StringReader(written));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "line " + (first + 1) + " has a \\u with no four hex digits; write / or \\\\ for a backslash",
                        e);
            }
            for (String key : entry.stringPropertyNames()) {
                if (key.contains("treadle.") && dropsBackslash(written)) {
                    throw new IllegalArgumentException(
                            "line " + (first + 1) + " has a \\ that would be lost; write / or \\\\ for a backslash");
                }
                sink.put(Values.trim(key), entry.getProperty(key), first + 1);
            }
        }
    }

    /** Whether one stands before a letter or digit that it does not escape, as in a Windows path. */
    private static boolean dropsBackslash(String written) {
        return written.replace("\\\\", "").matches("(?s).*\\\\[\\w&&[^tnrfu]].*");
    }

    private static boolean continues(String line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1;
    }

    /** Scalars stay as they were written, so {@code no} and {@code 010} mean what their key says they do. */
    static void readYaml(String text, Sink sink) {
        Matcher pasted = NO_BREAK_SPACE.matcher(text);
        if (pasted.find()) {
            throw new IllegalArgumentException(
                    "line " + text.substring(0, pasted.end()).lines().count()
                            + " has a no-break space, as text from a web page does; type a plain one");
        }
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        try {
            for (Node document : new Yaml(options).composeAll(new StringReader(text))) {
                if (!(document instanceof MappingNode) && !document.getTag().equals(Tag.NULL)) {
                    throw new IllegalArgumentException("it must be keys and values, with a space after each colon");
                }
                flatten("", document, 0, sink);
            }
        } catch (MarkedYAMLException e) {
            // Its message quotes the line, and some problems end in a piece of it. Either may hold a secret.
            String problem = e.getProblem().replaceFirst("(?s)(alias|handle|found:|allowed:) .*", "$1");
            throw new IllegalArgumentException("at line " + (e.getProblemMark().getLine() + 1) + ", " + problem, e);
        } catch (YAMLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static void flatten(String key, Node node, int depth, Sink sink) {
        int line = node.getStartMark().getLine() + 1;
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("at line " + line + ", it is nested over " + MAX_DEPTH + " deep");
        }
        if (!node.getTag().startsWith(Tag.PREFIX)
                || (node.getAnchor() != null && node.getTag().equals(Tag.NULL))) {
            throw new IllegalArgumentException("at line " + line + ", a value that starts with ! or & needs quotes");
        }
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                    throw new IllegalArgumentException("at line " + line + ", a key is not plain text");
                }
                flatten((key.isEmpty() ? "" : key + ".") + name.getValue(), entry.getValueNode(), depth + 1, sink);
            }
        } else if (node instanceof SequenceNode list
                && list.getValue().stream().allMatch(ScalarNode.class::isInstance)) {
            sink.put(
                    key,
                    list.getValue().stream()
                            .map(item -> ((ScalarNode) item).getValue().replace(",", "\\,"))
                            .collect(Collectors.joining(",")),
                    line);
        } else if (node instanceof SequenceNode list) {
            for (int i = 0; i < list.getValue().size(); i++) {
                flatten(key + "[" + i + "]", list.getValue().get(i), depth + 1, sink);
            }
        } else if (node instanceof ScalarNode scalar && !key.isEmpty()) {
            sink.put(key, scalar.getTag().equals(Tag.NULL) ? "" : scalar.getValue(), line);
        }
    }
}
