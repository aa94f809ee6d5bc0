package dev.treadle.servlet.websocket;

import jakarta.websocket.DeploymentException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An endpoint's path, in which whole segments may be variables: WSC-3.1.1. */
record PathTemplate(List<String> segments) {
    static PathTemplate parse(String path) throws DeploymentException {
        if (!path.startsWith("/") || path.contains("//")) {
            throw invalid(path, "must start with / and have no empty segment");
        }
        List<String> segments = List.of(path.split("/", -1));
        for (String segment : segments) {
            if (segment.equals(".") || segment.equals("..")) {
                throw invalid(path, "has a dot segment");
            }
            if (!segment.matches("[^{}]*|\\{[^{}]+}")) {
                throw invalid(path, "has a variable that is not a whole segment");
            }
            if (isVariable(segment) && Collections.frequency(segments, segment) > 1) {
                throw invalid(path, "has " + segment + " twice");
            }
        }
        return new PathTemplate(segments);
    }

    private static DeploymentException invalid(String path, String problem) {
        return new DeploymentException("the endpoint path \"" + path + "\" " + problem);
    }

    private static boolean isVariable(String segment) {
        return segment.startsWith("{");
    }

    /** Equal for templates that match the same paths. From left to right, a literal sorts before a variable. */
    String shape() {
        return segments.stream()
                .map(segment -> isVariable(segment) ? "1" : "0" + segment)
                .collect(Collectors.joining("/"));
    }

    /** The variables, or null if the path does not match. */
    @Nullable
    Map<String, String> match(String path) {
        String[] given = path.split("/", -1);
        if (given.length != segments.size()) {
            return null;
        }
        Map<String, String> variables = new HashMap<>();
        for (int i = 0; i < given.length; i++) {
            String segment = segments.get(i);
            if (isVariable(segment) && !given[i].isEmpty()) {
                variables.put(segment.substring(1, segment.length() - 1), given[i]);
            } else if (!segment.equals(given[i])) {
                return null;
            }
        }
        return variables;
    }
}
