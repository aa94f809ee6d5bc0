package dev.treadle.internal.codec.http1;

import static dev.treadle.internal.codec.http1.Wire.accept;
import static dev.treadle.internal.codec.http1.Wire.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.codec.http1.Wire.Message;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestParserTest {
    private static final String GET = "GET / HTTP/1.1|Host: h|";
    private static final String BAD_SHAPE =
            "request line is not a method, a target and an HTTP version, one space apart";

    @ParameterizedTest
    @CsvSource({
        "GET / HTTP/1.1,                   GET,        false, /",
        "get /a HTTP/1.1,                  get,        false, /a",
        "GETS /a HTTP/1.1,                 GETS,       false, /a",
        "M-SEARCH /a?b=c HTTP/1.1,         M-SEARCH,   false, /a?b=c",
        "OPTIONS * HTTP/1.1,               OPTIONS,    false, *",
        "GET / HTTP/1.0,                   GET,        true,  /",
        "GET / HTTP/1.9,                   GET,        false, /",
        "|GET / HTTP/1.1,                  GET,        false, /",
        "|||GET / HTTP/1.1,                GET,        false, /",
        "GET /q?f[a]=[x%20y] HTTP/1.1,     GET,        false, /q?f[a]=[x%20y]",
        "GET /q?j={^}&bad=%zz HTTP/1.1,    GET,        false, /q?j={^}&bad=%zz",
        "GET /cafÃ© HTTP/1.1,              GET,        false, /caf%C3%A9",
    })
    void readsARequestLine(String line, String method, boolean http10, String target) {
        assertThat(accept(line + "|Host: h||"))
                .extracting(Message::method, Message::http10, Message::target)
                .containsExactly(method, http10, target);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET",
                "GET /",
                "GET / ",
                "GET / HTTP/1",
                "GET / HTTP/1.",
                "GET / HTTP/11.1",
                "GET / http/1.1",
                "GET / HTTP/a.b",
                "GET /  HTTP/1.1",
                "GET /a b HTTP/1.1"
            })
    void refusesALineThatIsNotThreeParts(String line) {
        assertRefused(line + "|Host: h||", 400, BAD_SHAPE);
    }

    static Stream<Arguments> badLines() {
        String invalid = "request line has the invalid character ";
        return Stream.of(
                arguments(" GET / HTTP/1.1|", 400, invalid + "' '"),
                arguments("GET  / HTTP/1.1|", 400, invalid + "' '"),
                arguments("GET / HTTP/1.1 |", 400, invalid + "' '"),
                arguments("GET / HTTP/1.10|", 400, invalid + "'0'"),
                arguments("GET\t/ HTTP/1.1|", 400, invalid + "'\\u0009'"),
                arguments("G(T / HTTP/1.1|", 400, invalid + "'('"),
                arguments("GET /a#b HTTP/1.1|", 400, invalid + "'#'"),
                arguments("GET /a\0 HTTP/1.1|", 400, invalid + "'\\u0000'"),
                arguments("GET /a\177 HTTP/1.1|", 400, invalid + "'\\u007f'"),
                arguments("GET /a\rb HTTP/1.1|", 400, invalid + "'\\u000d'"),
                arguments("GET / HTTP/1.1\r", 400, invalid + "'\\u000d'"),
                arguments("\026\003\001|", 400, "the client speaks TLS, and this port does not: use http"),
                arguments("GET / HTTP/1.1\n", 400, "request line ends in LF, not CRLF"),
                arguments("\nGET / HTTP/1.1|", 400, "request line ends in LF, not CRLF"),
                arguments("GET / HTTP/0.9|", 505, "HTTP/0.9 is not supported"),
                arguments("PRI * HTTP/2.0|", 505, "HTTP/2.0 is not supported"));
    }

    @ParameterizedTest(name = "{index}: {2}")
    @MethodSource("badLines")
    void refusesABadRequestLine(String line, int status, String detail) {
        assertRefused(line + "Host: h||", status, detail);
    }

    @Test
    void keepsFieldsInOrderWithTheirCaseAndWithoutOuterWhitespace() {
        assertThat(accept(GET + "x-A:1|X-a: \t 2 \t |Empty:|Blank:  |In: a \t b:c|!#$%&'*+-.^_`~09: t||")
                        .headers())
                .containsExactly("Host=h", "x-A=1", "X-a=2", "Empty=", "Blank=", "In=a \t b:c", "!#$%&'*+-.^_`~09=t");
    }

    @Test
    void keepsObsTextAsLatin1() {
        assertThat(accept(GET + "X: \200caf\351 \205\240\377||").headers()).contains("X=\200caf\351 \205\240\377");
    }

    static Stream<Arguments> badFields() {
        String invalid = "header line has the invalid character ";
        String folded = "header line starts with whitespace; line folding is not allowed";
        return Stream.of(
                arguments("X : 1||", "header name 'X' is followed by whitespace, not a colon"),
                arguments("X\t: 1||", "header name 'X' is followed by whitespace, not a colon"),
                arguments("X: 1| more||", folded),
                arguments("X: 1|\tmore||", folded),
                arguments(": 1||", "header name is empty"),
                arguments("X||", "header line 'X' has no colon"),
                arguments("X(: 1||", invalid + "'('"),
                arguments("X\351: 1||", invalid + "'\\u00e9'"),
                arguments("X: a\0b||", invalid + "'\\u0000'"),
                arguments("X: a long enough value\013||", invalid + "'\\u000b'"),
                arguments("X: a\177||", invalid + "'\\u007f'"),
                arguments("X: a\rY: b||", invalid + "'\\u000d'"),
                arguments("\rX: a||", invalid + "'\\u000d'"),
                arguments("X: a\nY: b||", "header line ends in LF, not CRLF"),
                arguments("\n", "header line ends in LF, not CRLF"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("badFields")
    void refusesABadFieldLine(String fields, String detail) {
        assertRefused(GET + fields, 400, detail);
    }

    @Test
    void refusesWhitespaceBeforeTheFirstField() {
        assertRefused(
                "GET / HTTP/1.1| Host: h||", 400, "header line starts with whitespace; line folding is not allowed");
    }

    @Test
    void boundsTheRequestLineWithItsLineEnd() {
        HeadLimits limits = new HeadLimits(20, 1000, 10);
        assertThat(accept("GET /abcd HTTP/1.1|Host: h||", limits).path()).isEqualTo("/abcd");
        assertThat(accept("|GET /abcd HTTP/1.1|Host: h||", limits).path()).isEqualTo("/abcd");
        assertRefused(
                "GET /abcde HTTP/1.1|Host: h||",
                limits,
                414,
                "request line exceeds 20 bytes (maxRequestLineBytes): no end after N");
    }

    @Test
    void boundsTheHeadWithItsRequestLineAndEmptyLine() {
        HeadLimits limits = new HeadLimits(20, 35, 10);
        assertThat(accept(GET + "X: abc||", limits).consumed()).isEqualTo(35);
        assertRefused(GET + "X: abcd||", limits, 431, "request head exceeds 35 bytes (maxHeadBytes): no end after N");
    }

    @Test
    void boundsTheNumberOfFields() {
        HeadLimits limits = new HeadLimits(20, 1000, 25);
        assertThat(accept(GET + "X: 1|".repeat(24) + "|", limits).headers()).hasSize(25);
        assertRefused(
                GET + "X: 1|".repeat(25) + "|",
                limits,
                431,
                "request head exceeds 25 fields (maxHeaderCount): at least 26");
    }

    @Test
    void refusesAnEndlessLineWithoutWaitingForItsEnd() {
        HeadLimits limits = new HeadLimits(20, 40, 10);
        assertRefused(
                "GET /" + "a".repeat(15),
                limits,
                414,
                "request line exceeds 20 bytes (maxRequestLineBytes): no end after N");
        assertRefused(
                GET + "X: " + "a".repeat(12),
                limits,
                431,
                "request head exceeds 40 bytes (maxHeadBytes): no end after N");
    }

    @Test
    void namesTheSizeSeenWhenALimitIsPassed() {
        RequestParser parser = new RequestParser(new HeadLimits(20, 40, 10));
        assertThatThrownBy(() -> parser.parse(Wire.cursor("HEAD /" + "a".repeat(44))))
                .hasMessage("request line exceeds 20 bytes (maxRequestLineBytes): no end after 50");
        assertThat(parser.method()).as("a refusal of HEAD must have no body").isEqualTo("HEAD");
    }

    @Test
    void readsTheLargestDefaultHeadOneByteAtATime() {
        String start = "GET / HTTP/1.1\r\nHost: h\r\nCookie: ";
        String value = "c".repeat(128 * 1024 - start.length() - 4);
        assertThat(Wire.feedByteByByte(start + value + "\r\n\r\n", Wire.DEFAULTS))
                .isInstanceOfSatisfying(
                        Message.class,
                        message -> assertThat(message.headers()).containsExactly("Host=h", "Cookie=" + value));
    }

    @Test
    void readsPipelinedHeadsFromOneCursorAndLeavesEarlierOnesIntact() throws Exception {
        ByteCursor in = Wire.cursor("GET /1 HTTP/1.1|Host: one||GET /2 HTTP/1.1|Host: two|X: ");
        RequestHead first = new RequestParser(Wire.DEFAULTS).parse(in);
        RequestParser parser = new RequestParser(Wire.DEFAULTS);
        assertThat(parser.parse(in)).isNull();

        in.add(new byte[] {'x', '\r', '\n', '\r', '\n'}, 5);
        RequestHead second = parser.parse(in);

        assertThat(first.headers().first("host")).isEqualTo("one");
        assertThat(second.headers().first("host")).isEqualTo("two");
        assertThat(second.headers().first("x")).isEqualTo("x");
        assertThat(in.remaining()).isZero();
    }

    @Test
    void refusesAnEndlessRunOfEmptyLines() {
        Wire.assertRefused("|".repeat(101), 400, "more than 100 empty lines precede the request line");
    }
}
