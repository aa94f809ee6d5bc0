package driver;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/** A reply as it arrived. Header names are in lower case, and the body is one character a byte. */
final class Reply {
    final List<Integer> interim = new ArrayList<>();
    final SortedMap<String, List<String>> headers = new TreeMap<>();
    final StringBuilder body = new StringBuilder();
    final List<String> trailers = new ArrayList<>();
    int status;
    boolean cutOff;

    /** The first value, or an empty string. */
    String header(String name) {
        return headers.getOrDefault(name, List.of("")).getFirst();
    }

    /** The first group of the first match in the body. */
    String find(String regex) {
        Matcher matcher = Pattern.compile(regex).matcher(body);
        if (!matcher.find()) throw new IllegalStateException("no " + regex + " in " + body);
        return matcher.group(1);
    }

    String decodedBody() throws IOException {
        if (body.isEmpty() || !header("content-encoding").equals("gzip")) return body.toString();
        var in = new GZIPInputStream(new ByteArrayInputStream(body.toString().getBytes(StandardCharsets.ISO_8859_1)));
        return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
}
