package dev.treadle.observe;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Objects;

/** The live page: one document with its script and style inside, and a policy that lets it load nothing else. */
final class Page {
    private static final Response PAGE = build();

    private Page() {}

    static Response serve(Request request) {
        return PAGE;
    }

    private static Response build() {
        String script = resource("page.js");
        String style = resource("page.css");
        String html = resource("page.html")
                .replace("<style></style>", "<style>" + style + "</style>")
                .replace("<script></script>", "<script>" + script + "</script>");
        return Response.html(html)
                .withHeader(
                        "Content-Security-Policy",
                        "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; script-src "
                                + hash(script) + "; style-src " + hash(style))
                .withHeader("Cache-Control", "no-store");
    }

    /** A browser hashes the text with its line ends made LF. */
    private static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(Page.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String hash(String text) {
        try {
            return "'sha256-"
                    + Base64.getEncoder()
                            .encodeToString(
                                    MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)))
                    + "'";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }
}
