package dev.treadle.web;

import java.net.URLConnection;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The media type of a file, by its extension. */
final class ContentTypes {
    static final String UNKNOWN = "application/octet-stream";

    private static final String TEXT = "; charset=utf-8";

    /** What the JDK's table lacks, or gives no charset. */
    private static final Map<String, String> WEB = Map.ofEntries(
            Map.entry("avif", "image/avif"),
            Map.entry("css", "text/css" + TEXT),
            Map.entry("csv", "text/csv" + TEXT),
            Map.entry("htm", "text/html" + TEXT),
            Map.entry("html", "text/html" + TEXT),
            Map.entry("ico", "image/vnd.microsoft.icon"),
            Map.entry("js", "text/javascript" + TEXT),
            Map.entry("map", "application/json"),
            Map.entry("md", "text/markdown" + TEXT),
            Map.entry("mjs", "text/javascript" + TEXT),
            Map.entry("otf", "font/otf"),
            Map.entry("ttf", "font/ttf"),
            Map.entry("txt", "text/plain" + TEXT),
            Map.entry("vtt", "text/vtt" + TEXT),
            Map.entry("wasm", "application/wasm"),
            Map.entry("webmanifest", "application/manifest+json"),
            Map.entry("woff", "font/woff"),
            Map.entry("woff2", "font/woff2"),
            Map.entry("yaml", "application/yaml"),
            Map.entry("yml", "application/yaml"));

    private ContentTypes() {}

    /** In lower case, and empty if there is none. */
    static String extension(String path) {
        int dot = path.lastIndexOf('.');
        return dot > path.lastIndexOf('/') ? path.substring(dot + 1).toLowerCase(Locale.ROOT) : "";
    }

    static String of(String extension) {
        String known = WEB.get(extension);
        return known != null
                ? known
                : Objects.requireNonNullElse(URLConnection.guessContentTypeFromName("file." + extension), UNKNOWN);
    }
}
