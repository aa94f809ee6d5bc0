package driver;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Hides the values that change from run to run, and nothing else. */
final class Masks {
    private static final Pattern SESSION = Pattern.compile("(?i)(?<=JSESSIONID=|SHOPSESSION=)[\\w-]{16,}");
    private static final String HTTP_DATE = "\\w{3}, \\d\\d \\w{3} \\d{4} \\d\\d:\\d\\d:\\d\\d GMT";
    private static final List<Pattern> VOLATILE = Stream.of(
                    "(?<=^(date|expires): |Expires=)(?!Thu, 01 Jan 1970)" + HTTP_DATE,
                    "(?<=\"timestamp\":\")[^\"]+",
                    "(?<=<div id='created'>)[^<]+",
                    "(?<=name=\"_csrf\"( type=\"hidden\")? value=\")[\\w-]+",
                    "(?<=_csrf=|X-CSRF-TOKEN: )[\\w-]{16,}",
                    "(?<=boundary=|--)[\\w-]{30,42}",
                    "(?<=\"requestId\":\")\\w+",
                    "(?<=\"entropy\":)-?\\d+",
                    "(?<=message-id:)[\\w-]+")
            .map(Pattern::compile)
            .toList();

    /** Sessions are numbered, so that a change of id shows. */
    private final Map<String, Integer> sessions = new HashMap<>();

    String apply(String text) {
        // Long bodies are filler, and searching them is slow.
        if (text.length() > 20_000) return text;
        text = SESSION.matcher(text)
                .replaceAll(id -> "<session " + sessions.computeIfAbsent(id.group(), _ -> sessions.size() + 1) + ">");
        for (Pattern pattern : VOLATILE) text = pattern.matcher(text).replaceAll("<masked>");
        return text;
    }
}
