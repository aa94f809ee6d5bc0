package dev.treadle.internal.codec.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.internal.base.ByteCursor;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In a case, {@code |} stands for CRLF. */
class ResponseParserTest {
    private static ResponseParser.Head parse(String text) throws BadMessageException {
        return new ResponseParser(new HeadLimits(100, 100, 2)).parse(Wire.cursor(text));
    }

    @Test
    void aHeadIsTheSameWhereverItIsSplitAndLeavesWhatFollows() throws Exception {
        String head = "HTTP/1.1 404 Not Found\r\nA: 1\r\nContent-Length: 4\r\n\r\n";
        for (int step = 1; step <= head.length() + 4; step++) {
            ResponseParser parser = new ResponseParser(Wire.DEFAULTS);
            ByteCursor in = new ByteCursor();
            ResponseParser.Head parsed = null;
            String all = head + "body";
            int fed = 0;
            while (parsed == null) {
                byte[] part =
                        all.substring(fed, Math.min(all.length(), fed + step)).getBytes(ISO_8859_1);
                in.add(part, part.length);
                fed += part.length;
                parsed = parser.parse(in);
            }
            assertThat(fed - in.remaining()).isEqualTo(head.length());
            assertThat(parsed.code()).isEqualTo(404);
            assertThat(parsed.headers().value(0)).isEqualTo("1");
            assertThat(parsed.bodyLength("GET")).isEqualTo(4);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1 200||", "HTTP/1.1 200 ||", "HTTP/1.0 200 Très\tbien||"})
    void theReasonIsOptionalAndFree(String text) throws Exception {
        assertThat(parse(text).code()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "|",
                "HTTP/2.0 200 OK||",
                "http/1.1 200 OK||",
                "HTTP/1.1  200 OK||",
                "HTTP/1.1 20 OK||",
                "HTTP/1.1 2000||",
                "HTTP/1.1 099 OK||",
                "HTTP/1.1 600 OK||",
                "HTTP/1.1 200 OK\n|",
                "HTTP/1.1 200 O\rK||",
                "HTTP/1.1 200 O\0K||"
            })
    void aMalformedStatusLineIsRefused(String text) {
        assertThatThrownBy(() -> parse(text))
                .isInstanceOf(BadMessageException.class)
                .hasMessageContaining("is not a status line");
    }

    @Test
    void theLimitsHoldWhetherOrNotALineHasEnded() {
        String filler = "a".repeat(100);
        for (String text :
                List.of("HTTP/1.1 200 " + filler, "HTTP/1.1 200 " + filler + "||", "HTTP/1.1 200|A: " + filler)) {
            assertThatThrownBy(() -> parse(text)).hasMessageContaining("maxHeadBytes");
        }
        assertThatThrownBy(() -> parse("HTTP/1.1 200|A: 1|B: 2|C: 3||")).hasMessageContaining("maxHeaderCount");
    }

    @ParameterizedTest
    @CsvSource({
        "GET, 200|Content-Length: 5||, 5",
        "GET, 200|Transfer-Encoding: chunked||, " + RequestHead.CHUNKED,
        "GET, 200||, " + ResponseParser.Head.UNTIL_CLOSE,
        "HEAD, 200|Content-Length: 5||, 0",
        "GET, 103||, 0",
        "GET, 204||, 0",
        "GET, 304|Content-Length: 5||, 0"
    })
    void theLengthOfTheBodyFollowsTheMethodTheStatusAndThenTheHeaders(String method, String rest, long length)
            throws Exception {
        assertThat(parse("HTTP/1.1 " + rest).bodyLength(method)).isEqualTo(length);
    }

    @ParameterizedTest
    @CsvSource({
        "Content-Length: 5|Transfer-Encoding: chunked, reply has both",
        "Content-Length: 5|Content-Length: 6, reply has more than one",
        "Content-Length: -1, is not a length"
    })
    void framingThatIsInDoubtIsRefused(String fields, String detail) {
        assertThatThrownBy(() -> parse("HTTP/1.1 200|" + fields + "||").bodyLength("GET"))
                .hasMessageContaining(detail);
    }
}
