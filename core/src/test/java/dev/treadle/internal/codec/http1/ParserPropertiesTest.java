package dev.treadle.internal.codec.http1;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.codec.http1.Wire.Message;
import dev.treadle.internal.codec.http1.Wire.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ParserPropertiesTest {
    private static final String DELIMITERS = "\r\n\r\n\t :;,%./0f\0\177\377";

    record Field(String name, String padding, String value) {
        String line() {
            return name + ":" + padding + value + padding + "\r\n";
        }

        String parsed() {
            return name + "=" + value;
        }
    }

    record Sample(
            String method,
            String path,
            List<Field> fields,
            List<String> chunks,
            boolean chunked,
            List<Field> trailers) {
        List<Field> headers() {
            List<Field> all = new ArrayList<>(fields);
            all.add(fields.size() / 2, new Field("Host", " ", "h"));
            all.add(
                    chunked
                            ? new Field("Transfer-Encoding", " ", "chunked")
                            : new Field("Content-Length", " ", Integer.toString(body().length())));
            return all;
        }

        String body() {
            return String.join("", chunks);
        }

        String bytes() {
            String head = method + " " + path + "?q HTTP/1.1\r\n" + section(headers());
            if (!chunked) {
                return head + body();
            }
            return chunks.stream()
                    .map(chunk -> Integer.toHexString(chunk.length()) + (chunk.length() % 3 == 0 ? ";e=1" : "") + "\r\n"
                            + chunk + "\r\n")
                    .collect(Collectors.joining("", head, "0\r\n" + section(trailers)));
        }

        private static String section(List<Field> fields) {
            return fields.stream().map(Field::line).collect(Collectors.joining("", "", "\r\n"));
        }
    }

    @Provide
    Arbitrary<Sample> samples() {
        Arbitrary<String> token = Arbitraries.strings()
                .alpha()
                .numeric()
                .withChars("!#$%&'*+-.^_`|~")
                .ofMaxLength(16);
        Arbitrary<String> value = Arbitraries.strings()
                .withCharRange(' ', '~')
                .withCharRange('\200', '\377')
                .withChars('\t')
                .ofMaxLength(40)
                .map(String::trim);
        Arbitrary<Field> field = Combinators.combine(
                        token.map(name -> "X" + name), Arbitraries.of("", " ", "\t "), value)
                .as(Field::new);
        return Combinators.combine(
                        Arbitraries.of("GET", "POST", "PROPFIND"),
                        Arbitraries.strings()
                                .withChars("ab/[]~+:@")
                                .ofMaxLength(20)
                                .map(path -> "/" + path),
                        field.list().ofMaxSize(24),
                        Arbitraries.strings()
                                .withChars(DELIMITERS)
                                .ofMinLength(1)
                                .ofMaxLength(40)
                                .list()
                                .ofMaxSize(5),
                        Arbitraries.of(true, false),
                        field.list().ofMaxSize(6))
                .as(Sample::new);
    }

    @Property(seed = "9112", tries = 500)
    void aRequestSurvivesAnySplit(@ForAll("samples") Sample sample, @ForAll Random random) {
        String bytes = sample.bytes();
        Message expected = new Message(
                sample.method(),
                sample.path() + "?q",
                sample.path(),
                false,
                sample.headers().stream().map(Field::parsed).toList(),
                sample.chunked() ? RequestHead.CHUNKED : sample.body().length(),
                true,
                false,
                sample.body(),
                sample.chunked() ? sample.trailers().stream().map(Field::parsed).toList() : List.of(),
                bytes.length());

        assertThat(Wire.feed(bytes + "GET", Wire.DEFAULTS, cuts(bytes, random))).isEqualTo(expected);
    }

    /** Any exception but {@link BadMessageException} escapes from {@link Wire#feed} and fails the property. */
    @Property(seed = "9110", tries = 2000)
    void aDamagedRequestHasOneOutcomeForAnySplit(@ForAll("samples") Sample sample, @ForAll Random random) {
        StringBuilder damaged = new StringBuilder(sample.bytes());
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(damaged.length());
            char c = random.nextBoolean()
                    ? DELIMITERS.charAt(random.nextInt(DELIMITERS.length()))
                    : (char) random.nextInt(256);
            switch (random.nextInt(3)) {
                case 0 -> damaged.insert(at, c);
                case 1 -> damaged.setCharAt(at, c);
                default -> damaged.deleteCharAt(at);
            }
        }
        // A line that arrives in parts is judged when it ends, so the last one is given an end.
        String bytes = damaged + "\n";
        HeadLimits limits = random.nextInt(4) > 0
                ? Wire.DEFAULTS
                : new HeadLimits(16 + random.nextInt(40), 16 + random.nextInt(600), 1 + random.nextInt(30));

        Outcome whole = Wire.feed(bytes, limits);

        assertThat(Wire.feed(bytes, limits, cuts(bytes, random))).isEqualTo(whole);
        assertThat(Wire.feedByteByByte(bytes, limits)).isEqualTo(whole);
        if (whole instanceof Wire.Refused refused) {
            assertThat(refused.status()).isIn(400, 414, 431, 501, 505);
            assertThat(refused.detail()).matches("[ -~]+");
        } else if (whole instanceof Message message) {
            assertThat(String.join("", message.headers()) + String.join("", message.trailers()))
                    .doesNotContain("\r", "\n", "\0");
        }
    }

    private static int[] cuts(String bytes, Random random) {
        return random.ints(1 + random.nextInt(12), 1, bytes.length())
                .distinct()
                .sorted()
                .toArray();
    }
}
