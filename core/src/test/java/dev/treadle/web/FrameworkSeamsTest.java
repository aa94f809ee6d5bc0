package dev.treadle.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Cookie;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What a framework with classes of its own for cookies, forms and headers builds on. */
class FrameworkSeamsTest {
    private static Request form(String type, String content) {
        return Request.post("/", Body.of(content.replace("|", "\r\n").getBytes(ISO_8859_1)))
                .withHeader("Content-Type", type);
    }

    /** Each part is its parameters after the name, two bars and its content. */
    private static <T> T readParts(FormLimits limits, Function<List<Upload>, T> use, String... parts) throws Exception {
        String content = Arrays.stream(parts)
                .map(part -> "--B|Content-Disposition: form-data; name=a" + part + "|")
                .collect(Collectors.joining("", "", "--B--|"));
        return use.apply(Form.readParts(form("multipart/form-data; boundary=B", content), limits));
    }

    @Test
    void readPartsKeepsUndecodableTextAndEmptyFileInputs() throws Exception {
        List<String> parts = readParts(
                FormLimits.DEFAULTS,
                all -> all.stream()
                        .map(part -> part.head().fileName() + " " + part.size())
                        .toList(),
                "||\u00ff",
                "; filename=\"\"||",
                "; filename=f||abc");

        assertThat(parts).containsExactly("Optional.empty 1", "Optional[] 0", "Optional[f] 3");
    }

    @Test
    void maxPartsBoundsTheParts() throws Exception {
        FormLimits limits = FormLimits.DEFAULTS.withMaxParts(1);

        assertThat(FrameworkSeamsTest.<Integer>readParts(limits, List::size, "||a"))
                .isEqualTo(1);
        assertThatThrownBy(() -> readParts(limits, List::size, "||a", "||b"))
                .hasMessageContaining("1 parts (maxParts)");
    }

    @Test
    void maxFileBytesBoundsEachFileAlone() throws Exception {
        FormLimits limits = FormLimits.DEFAULTS.withMaxFileBytes(3);

        assertThat(FrameworkSeamsTest.<Integer>readParts(
                        limits, List::size, "; filename=f||abc", "; filename=g||abc", "||text is no file"))
                .isEqualTo(3);
        assertThatThrownBy(() -> readParts(limits, List::size, "; filename=f||abcd"))
                .isInstanceOfSatisfying(
                        BodyException.class, e -> assertThat(e.status()).isEqualTo(Status.CONTENT_TOO_LARGE))
                .hasMessageContaining("3 bytes in one file (maxFileBytes)");
    }

    @Test
    void aUrlEncodedFormCanBeReadInAnotherCharset() throws Exception {
        Form form =
                Form.read(form("application/x-www-form-urlencoded", "%E9=%FC+\u00e4"), FormLimits.DEFAULTS, ISO_8859_1);

        assertThat(form.field("é")).contains("ü ä");
    }

    @Test
    void aCookieHeaderHasJustTheGivenAttributesAndNothingThatStartsAnother() {
        assertThat(Cookie.header("a", "\"b\"", new TreeMap<>(Map.of("Partitioned", "", "Path", "/"))))
                .isEqualTo("a=\"b\"; Partitioned; Path=/");
        assertThatThrownBy(() -> Cookie.header("a", "b;c", Map.of())).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Cookie.header("a", "\"", Map.of())).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Cookie.header("a", "b", Map.of("Path", "/; Domain=x")))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Cookie.header("a", "b", Map.of("A B", "")))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void everyCookieIsVisitedRepeatsIncluded() {
        List<String> seen = new ArrayList<>();

        Cookie.forEachIn(
                Headers.of("Cookie", "a=1; junk; a = 2", "Cookie", "b==3"),
                (name, value) -> seen.add(name + ":" + value));

        assertThat(seen).containsExactly("a:1", "a:2", "b:=3");
    }

    @Test
    void datesAreReadInAllThreeFormsAndWrittenInOne() {
        Instant time = Instant.parse("2021-03-07T08:09:10Z");

        assertThat(Headers.dateValue(time.plusMillis(999))).isEqualTo("Sun, 07 Mar 2021 08:09:10 GMT");
        assertThat(List.of(Headers.dateValue(time), "Sunday, 07-Mar-21 08:09:10 GMT", "Sun Mar  7 08:09:10 2021"))
                .allSatisfy(value ->
                        assertThat(Headers.of("Date", value).date("date")).contains(time));
        assertThat(Headers.of("Date", "soon").date("Date")).isEmpty();
        assertThat(Headers.EMPTY.date("Date")).isEmpty();
    }

    @Test
    void aFileHasATypeOnlyIfItsExtensionIsKnown() {
        assertThat(MediaType.ofFile("a/b.CSS").map(MediaType::essence)).contains("text/css");
        assertThat(MediaType.ofFile("a.nonsense")).isEmpty();
        assertThat(MediaType.ofFile("a.css/b")).isEmpty();
    }

    @Test
    void languagesComeByWeightWithoutTheRefusedOrTheWildcard() {
        Request request = Request.get("/").withHeader("Accept-Language", "de;q=0.5, *, fr-CA, es;q=0, en");

        assertThat(Negotiation.languages(request)).containsExactly(Locale.CANADA_FRENCH, Locale.ENGLISH, Locale.GERMAN);
        assertThat(Negotiation.languages(Request.get("/"))).isEmpty();
    }
}
