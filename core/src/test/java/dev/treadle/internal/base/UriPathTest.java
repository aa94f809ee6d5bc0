package dev.treadle.internal.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UriPathTest {
    @ParameterizedTest
    @CsvSource({
        "/a?b/c?d, /a",
        "/http://h/a, /http://h/a",
        "http://h, /",
        "http://h?a/b, /",
        "HTTPS://h:1/a/b?c, /a/b",
        "*, *"
    })
    void findsThePathOfATarget(String target, String path) {
        assertThat(UriPath.of(target)).isEqualTo(path);
    }

    @ParameterizedTest
    @CsvSource({
        "/,                 /",
        "//a//,             //a//",
        "/a/b/c/./../../g,  /a/g",
        "/a/b/..,           /a/",
        "/a/.,              /a/",
        "/a/..,             /",
        "/a//../b,          /a/b",
        "/.well-known/...,  /.well-known/...",
        "/gree%74/a%20b,    /greet/a b",
        "/a+b,              /a+b",
        "/caf%c3%A9,        /café",
        "/a%2fb,            /a%2Fb",
        "/100%2525,         /100%2525",
        "/%252e%252e,       /%252e%252e",
        "/a\\b,             /a\\b",
    })
    void resolvesDotsAndDecodesOnce(String raw, String canonical) {
        assertThat(UriPath.canonical(raw)).isEqualTo(canonical);
    }

    @ParameterizedTest
    @CsvSource({
        "/..,         climbs above the root",
        "/a/../../a,  climbs above the root",
        "/a/%2e,      has an escaped dot segment",
        "/a/.%2E/b,   has an escaped dot segment",
        "/a/..%2Fb,   has an escaped dot segment",
        "/a/b%5C..,   has an escaped dot segment",
        "/a/..\\b,    has a dot segment beside a backslash",
        "/a\\..\\b,   has a dot segment beside a backslash",
        "/a%00,       has an escaped NUL",
        "/%,          has a % that two hex digits do not follow",
        "/%4,         has a % that two hex digits do not follow",
        "/%4/1,       has a % that two hex digits do not follow",
        "/%+1,        has a % that two hex digits do not follow",
        "/%u0041,     has a % that two hex digits do not follow",
        "/%c3,        is not UTF-8",
        "/%c0%ae,     is not UTF-8",
        "/%ed%a0%80,  is not UTF-8",
    })
    void refusesAPathThatCouldBeReadTwoWays(String raw, String problem) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UriPath.canonical(raw))
                .withMessage(problem);
    }

    @Provide
    Arbitrary<String> rawPaths() {
        return Arbitraries.of("/", "/", "/", "a", "b", ".", "..", "\\", "%2e", "%2F", "%5c", "%25", "2F", "%61")
                .list()
                .ofMaxSize(10)
                .map(parts -> "/" + String.join("", parts));
    }

    private static Optional<String> canonical(String raw) {
        try {
            return Optional.of(UriPath.canonical(raw));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    @Property(seed = "3986", tries = 3000)
    void aCanonicalPathIsFinalAndHidesNoDotSegment(@ForAll("rawPaths") String raw) {
        canonical(raw).ifPresent(path -> {
            assertThat(path).matches("/([^%]|%25|%2F)*");
            assertThat(UriPath.canonical(path)).isEqualTo(path);
            assertThat(UriPath.unescape(path).split("[/\\\\]", -1)).doesNotContain(".", "..");
        });
    }

    @Property(seed = "23", tries = 3000)
    void escapingACharacterNeverChangesTheResult(@ForAll("rawPaths") String raw) {
        assertThat(canonical(raw.replace("b", "%62").replace("\\", "%5C"))).isEqualTo(canonical(raw));
    }

    @Provide
    Arbitrary<List<String>> segments() {
        return Arbitraries.of("a", "/", "%", "2F", "25", " ", "+", "?", "é", "€", "😀")
                .list()
                .ofMaxSize(6)
                .map(parts -> String.join("", parts))
                .list()
                .ofMinSize(1)
                .ofMaxSize(4);
    }

    @Property(seed = "21")
    void escapedSegmentsComeBackAsTheyWere(@ForAll("segments") List<String> segments) {
        StringBuilder raw = new StringBuilder();
        segments.forEach(
                text -> raw.append('/').append(HexFormat.of().withPrefix("%").formatHex(text.getBytes(UTF_8))));

        assertThat(UriPath.canonical(raw.toString()).substring(1).split("/", -1))
                .extracting(UriPath::unescape)
                .containsExactlyElementsOf(segments);
    }
}
