package dev.treadle.internal.codec.http1;

import static dev.treadle.internal.codec.http1.Wire.accept;
import static dev.treadle.internal.codec.http1.Wire.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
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

class BodyDecoderTest {
    private static final String CHUNKED = "POST / HTTP/1.1|Host: h|Transfer-Encoding: chunked||";

    @Test
    void takesExactlyTheDeclaredBytesWhateverTheyLookLike() {
        assertThat(accept("POST / HTTP/1.1|Host: h|Content-Length: 7||0||\0\377")
                        .body())
                .isEqualTo("0\r\n\r\n\0\377");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            0||                               ~ ''
            000||                             ~ ''
            3|abc|1|d|0||                     ~ abcd
            A|0123456789|a|0123456789|0||     ~ 01234567890123456789
            00000000000000000003|abc|0||      ~ abc
            6|0||x|0||                        ~ 0||x
            3;a|abc|0;b=c||                   ~ abc
            3 ; a = "x;\\"y" ;b|abc|0||       ~ abc
            """)
    void joinsChunksAndSkipsExtensions(String chunks, String content) {
        Message message = accept(CHUNKED + chunks);
        assertThat(message.body()).isEqualTo(content.replace("|", "\r\n"));
        assertThat(message.trailers()).isEmpty();
    }

    @Test
    void keepsTrailersApartFromHeaders() {
        Message message = accept(CHUNKED + "3|abc|0|X-Sum: 1|Content-Length:  9 ||");
        assertThat(message.body()).isEqualTo("abc");
        assertThat(message.trailers()).containsExactly("X-Sum=1", "Content-Length=9");
        assertThat(message.headers()).containsExactly("Host=h", "Transfer-Encoding=chunked");
    }

    static Stream<Arguments> badChunks() {
        String notHex = "chunk size is not a hexadecimal number";
        String invalid = "chunk size line has the invalid character ";
        return Stream.of(
                arguments("|", notHex),
                arguments("g|", notHex),
                arguments("-1|", notHex),
                arguments("+1|a|0||", notHex),
                arguments(" 1|a|0||", notHex),
                arguments(";a|", notHex),
                arguments("\261|a|0||", notHex),
                arguments("1|a||0||", notHex),
                arguments("0x1|a|0||", invalid + "'x'"),
                arguments("1_0|", invalid + "'_'"),
                arguments("1 |a|0||", invalid + "' '"),
                arguments("1 1|a|0||", invalid + "' '"),
                arguments("1\ra|0||", invalid + "'\\u000d'"),
                arguments("1;a\rb|a|0||", invalid + "'\\u000d'"),
                arguments("1;a\0|a|0||", invalid + "'\\u0000'"),
                arguments("1\na|0||", "chunk size line ends in LF, not CRLF"),
                arguments("1;a=\"\n\"|a|0||", "chunk size line ends in LF, not CRLF"),
                arguments("8000000000000000|", "chunk size is too large"),
                arguments("10000000000000001|a|0||", "chunk size is too large"),
                arguments("1|ab|0||", "end of chunk has the invalid character 'b'"),
                arguments("1|a\r0||", "end of chunk has the invalid character '\\u000d'"),
                arguments("1|a\n0||", "end of chunk ends in LF, not CRLF"),
                arguments("2|a|0||", "end of chunk ends in LF, not CRLF"),
                arguments("0|\n", "header line ends in LF, not CRLF"),
                arguments("0|X : 1||", "header name 'X' is followed by whitespace, not a colon"),
                arguments("0|GET / HTTP/1.1||", "header name 'GET' is followed by whitespace, not a colon"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("badChunks")
    void refusesBadChunks(String chunks, String detail) {
        assertRefused(CHUNKED + chunks, 400, detail);
    }

    @Test
    void acceptsTheLargestChunkSize() throws Exception {
        BodyDecoder decoder = new BodyDecoder(RequestHead.CHUNKED, Wire.DEFAULTS);
        assertThat(decoder.next(Wire.cursor("7fffffffffffffff|abc"))).isEqualTo(3);
        assertThat(decoder.remaining()).isEqualTo(Long.MAX_VALUE);
        assertThat(decoder.trailers()).isNull();
    }

    @Test
    void boundsASizeLineWithItsLineEnd() {
        assertThat(accept(CHUNKED + "1;" + "x".repeat(4092) + "|a|0||").body()).isEqualTo("a");
        assertRefused(CHUNKED + "1;" + "x".repeat(4093) + "|a|0||", 400, "chunk size line exceeds 4096 bytes");
        assertRefused(CHUNKED + "0".repeat(4096), 400, "chunk size line exceeds 4096 bytes");
    }

    @Test
    void boundsTrailersLikeAHead() {
        HeadLimits limits = new HeadLimits(20, 60, 2);
        assertThat(accept(CHUNKED + "0|X: " + "a".repeat(53) + "||", limits).trailers())
                .hasSize(1);
        assertRefused(
                CHUNKED + "0|X: " + "a".repeat(54) + "||",
                limits,
                431,
                "trailer section exceeds 60 bytes (maxHeadBytes): no end after N");

        assertThat(accept(CHUNKED + "0|A: 1|B: 2||", limits).trailers()).hasSize(2);
        assertRefused(
                CHUNKED + "0|A: 1|B: 2|C: 3||",
                limits,
                431,
                "trailer section exceeds 2 fields (maxHeaderCount): at least 3");
    }

    @Test
    void checksChunksAheadWithoutConsumingThem() throws Exception {
        ByteCursor in = Wire.cursor("1|a|5|bc");
        BodyDecoder.checkChunks(in, Wire.DEFAULTS);
        assertThat(in.position()).isZero();

        BodyDecoder.checkChunks(Wire.cursor("1|a|0||not a chunk|"), Wire.DEFAULTS);
        assertThatThrownBy(() -> BodyDecoder.checkChunks(Wire.cursor("1|a|z|"), Wire.DEFAULTS))
                .isInstanceOf(BadMessageException.class);
    }

    @Test
    void refusesExtensionsThatOutgrowTheContent() {
        String padded = "1;" + "x".repeat(4000) + "|a|";
        ByteCursor in = Wire.cursor(padded.repeat(17));
        assertThatThrownBy(() -> BodyDecoder.checkChunks(in, Wire.DEFAULTS))
                .hasMessage("chunk extensions exceed the content by over 65536 bytes");
    }

    @Test
    void acceptsASignatureOnEachOfManyChunks() {
        ByteCursor in = Wire.cursor(("100;signature=" + "f".repeat(64) + "|" + "a".repeat(256) + "|").repeat(5000));
        assertThatCode(() -> BodyDecoder.checkChunks(in, Wire.DEFAULTS)).doesNotThrowAnyException();
    }
}
