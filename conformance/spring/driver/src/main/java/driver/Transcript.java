package driver;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What one server answered: for each request's title, the lines that are compared. */
final class Transcript {
    private static final int LONGEST = 400;

    final Map<String, List<String>> entries = new LinkedHashMap<>();

    /** Where the replies were not what the case expects. */
    final Map<String, String> surprises = new HashMap<>();

    /** Returns the title, made unique. */
    String open(String title) {
        String plain = shorten(printable(title), 160);
        String unique = plain;
        for (int i = 2; entries.containsKey(unique); i++) unique = plain + " #" + i;
        entries.put(unique, new ArrayList<>());
        return unique;
    }

    void add(String title, String line) {
        entries.get(title).add(shorten(printable(line), LONGEST));
    }

    void add(String title, Reply reply, Masks masks) throws IOException {
        reply.interim.forEach(status -> add(title, "interim " + status));
        add(title, "status " + reply.status);
        String body = masks.apply(reply.decodedBody());
        // The body was read by its length, and is compared itself.
        boolean measured = !body.isEmpty() && !reply.cutOff;
        reply.headers.forEach((name, values) -> {
            for (String value : values) {
                add(
                        title,
                        masks.apply(
                                name + ": " + (measured && name.equals("content-length") ? "<of the body>" : value)));
            }
        });
        String[] lines = body.split("(?<=\n)");
        for (String line : lines.length > 100 ? new String[] {body} : lines) {
            if (!line.isEmpty()) add(title, "body " + line);
        }
        reply.trailers.forEach(trailer -> add(title, "trailer " + trailer));
        if (reply.cutOff) add(title, "cut off");
    }

    private static String shorten(String text, int length) {
        return text.length() <= length
                ? text
                : "%s... (%d, %08x)".formatted(text.substring(0, length / 2), text.length(), text.hashCode());
    }

    private static String printable(String text) {
        var out = new StringBuilder();
        for (char each : text.toCharArray()) {
            if (each == '\n') out.append("\\n");
            else if (each < ' ' || each > '~') out.append("\\x%02x".formatted((int) each));
            else out.append(each);
        }
        return out.toString();
    }
}
