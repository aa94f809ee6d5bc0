package dev.treadle.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NegotiationTest {
    private static Request with(String name, String value) {
        return Request.get("/").withHeader(name, value);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                        | application/json
            */*                                       | application/json
            TEXT/*                                    | text/html;level=1
            text/html,application/xml;q=0.9,*/*;q=0.8 | text/html;level=1
            */*, application/json;q=0                 | text/html;level=1
            text/*;q=0.3, text/csv;Q=0.4              | text/csv
            text/*, text/html;level=1;q=0, text/html  | text/csv
            text/html;level=2, text/csv;q=0.1         | text/csv
            application/json; charset=utf-8           | application/json
            text/csv;x="a,b;q=0", */*;q=0.1           | text/csv
            image/gif, *; q=.2, */*; q=.2             | application/json
            """)
    void theClosestRangeGivesEachTypeItsWeight(String accept, String chosen) {
        assertThat(Negotiation.mediaType(with("Accept", accept), "application/json", "text/html;level=1", "text/csv"))
                .isEqualTo(chosen);
    }

    @Test
    void noAcceptableTypeIsA406ThatListsThem() {
        assertThatThrownBy(() -> Negotiation.mediaType(with("Accept", "image/*"), "text/csv"))
                .isInstanceOfSatisfying(
                        HttpException.class, e -> assertThat(e.status()).isEqualTo(Status.NOT_ACCEPTABLE))
                .hasMessageContaining("text/csv");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ja                                 | fr
            en                                 | en-GB
            de-CH, fr;q=0.5                    | de
            de-AT;q=0.1, de-CH;q=0.9, fr;q=0.5 | de
            *, fr;q=0                          | en-GB
            d, EN-gb;q=0.1                     | en-GB
            """)
    void aLanguageFitsByWholeSubtagsOrElseIsTheFirst(String accept, String chosen) {
        assertThat(Negotiation.language(with("Accept-Language", accept), "fr", "en-GB", "de"))
                .isEqualTo(chosen);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                     |
            gzip, br               | br
            GZIP                   | gzip
            x-gzip                 | gzip
            *                      | br
            *, br;q=0              | gzip
            gzip;q=0.000           |
            gzip;q=0.5, identity   |
            gzip;q=1.9, br         | br
            notgzip                |
            """)
    void aCodingIsChosenOnlyIfItIsWanted(String accept, @Nullable String chosen) {
        assertThat(Negotiation.encoding(with("Accept-Encoding", accept), "br", "gzip"))
                .isEqualTo(Optional.ofNullable(chosen));
    }

    @Test
    void aMediaTypeHasLowerCaseNamesAndUnquotedValues() {
        MediaType type = MediaType.parse("Text/HTML ; Charset=\"ISO-8859-1\";; a=\"x;\\\"y\\\\\"; charset=x; bare")
                .orElseThrow();
        assertThat(type).isEqualTo(new MediaType("text/html", Map.of("charset", "ISO-8859-1", "a", "x;\"y\\")));
        assertThat(type.charset()).isEqualTo(ISO_8859_1);
        assertThat(MediaType.parse("a/b").orElseThrow().charset()).isEqualTo(UTF_8);
        assertThat(List.of("", "text", "text/", "/html", "a/b/c", "a b/c", ";"))
                .allMatch(text -> MediaType.parse(text).isEmpty());
    }

    @Test
    void noTextMakesTheParserThrow() {
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            StringBuilder text = new StringBuilder("a/b;");
            random.ints(random.nextInt(12), 0, 7).forEach(pick -> text.append("\"\\;=, a".charAt(pick)));
            assertThat(FieldValue.parse(text.toString(), i % 2 == 0).value()).isEqualTo("a/b");
        }
    }
}
