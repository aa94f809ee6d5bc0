package dev.treadle.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.internal.base.HttpDate;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValidatorsTest {
    private static final Instant CHANGED = Instant.parse("2020-01-02T00:00:00.5Z");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET  | If-None-Match: "v,1"                          | 304
            HEAD | If-None-Match: "x", W/"v,1"                   | 304
            GET  | If-None-Match: "x" & If-None-Match: "v,1"     | 304
            GET  | If-None-Match: *                              | 304
            GET  | If-None-Match: v,1                            | 200
            PUT  | If-None-Match: *                              | 412
            GET  | If-None-Match: "x" & If-Modified-Since: SAME  | 200
            GET  | If-Modified-Since: SAME                       | 304
            GET  | If-Modified-Since: Thursday, 02-Jan-20 00:00:00 GMT | 304
            GET  | If-Modified-Since: Thu Jan  2 00:00:00 2020   | 304
            GET  | If-Modified-Since: BEFORE                     | 200
            GET  | If-Modified-Since: SAME & If-Modified-Since: BEFORE | 200
            PUT  | If-Modified-Since: SAME                       | 200
            PUT  | If-Match: "x", "v,1"                          | 200
            PUT  | If-Match: *                                   | 200
            PUT  | If-Match: W/"v,1"                             | 412
            GET  | If-Match: "x" & If-None-Match: "v,1"          | 412
            PUT  | If-Match: "v,1" & If-Unmodified-Since: BEFORE | 200
            PUT  | If-Unmodified-Since: BEFORE                   | 412
            PUT  | If-Unmodified-Since: SAME                     | 200
            PUT  | If-Unmodified-Since: nope                     | 200
            """)
    void conditionsAreEvaluatedInTheOrderOfTheRfc(String method, String fields, int status) {
        Headers headers = Headers.of(fields.replace("SAME", "Thu, 02 Jan 2020 00:00:00 GMT")
                .replace("BEFORE", "Wed, 01 Jan 2020 23:59:59 GMT")
                .split(": | & ", -1));
        Optional<Response> answer = new Validators("\"v,1\"", Optional.of(CHANGED))
                .check(Request.of(method, "/").withHeaders(headers));
        assertThat(answer.map(response -> response.status().code()).orElse(200)).isEqualTo(status);
    }

    @Test
    void aDateInTheFutureIsSentAsNow() {
        Headers headers = new Validators("\"v\"", Optional.of(Instant.parse("2999-01-01T00:00:00Z"))).headers();
        assertThat(HttpDate.parse(headers.first("Last-Modified").orElseThrow()).orElseThrow())
                .isLessThanOrEqualTo(Instant.now().getEpochSecond());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "v", "\"", "\"a\"b\"", "W/v"})
    void aTagNeedsItsQuotes(String tag) {
        assertThatThrownBy(() -> Validators.of(tag)).hasMessageContaining("double quotes");
    }
}
