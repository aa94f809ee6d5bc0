package dev.treadle.internal.codec.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageEncoderTest {
    private final ByteBuilder out = new ByteBuilder(1);

    private String written() {
        return new String(out.array(), 0, out.length(), ISO_8859_1).replace("\r\n", "|");
    }

    @Test
    void keepsTheSpaceAfterTheCodeWhenThereIsNoReason() {
        MessageEncoder.statusLine(out, 404, "Not Found");
        MessageEncoder.statusLine(out, 599, "");
        MessageEncoder.statusLine(out, 404, "Not Found");
        assertThat(written()).isEqualTo("HTTP/1.1 404 Not Found|HTTP/1.1 599 |HTTP/1.1 404 Not Found|");
    }

    @Test
    void writesTheFieldsThatTheConnectionOwns() {
        MessageEncoder.date(out, "Sun, 06 Nov 1994 08:49:37 GMT".getBytes(ISO_8859_1));
        MessageEncoder.chunked(out);
        MessageEncoder.connection(out, true);
        MessageEncoder.connection(out, false);
        assertThat(written())
                .isEqualTo("Date: Sun, 06 Nov 1994 08:49:37 GMT|Transfer-Encoding: chunked|"
                        + "Connection: keep-alive|Connection: close|");
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 9, 10, 99, 100, 1L << 31, Long.MAX_VALUE})
    void writesALengthInDecimal(long length) {
        MessageEncoder.contentLength(out, length);
        assertThat(written()).isEqualTo("Content-Length: " + length + "|");
    }

    @Test
    void leavesOutAHandlersFramingFieldsInAnyCase() {
        MessageEncoder.fields(
                out,
                new HeaderBlock.Builder()
                        .add("content-length", "5")
                        .add("Set-Cookie", "a")
                        .add("TRANSFER-ENCODING", "gzip")
                        .add("Connection", "close")
                        .add("Content-Digest", "caf\351")
                        .add("Set-Cookie", "")
                        .build());
        assertThat(written()).isEqualTo("Set-Cookie: a|Content-Digest: caf\351|Set-Cookie: |");
    }

    @Test
    void writesChunkSizesInHex() {
        MessageEncoder.chunkSize(out, 1);
        MessageEncoder.chunkSize(out, 4096);
        MessageEncoder.chunkSize(out, Integer.MAX_VALUE);
        assertThat(written()).isEqualToIgnoringCase("1|1000|7fffffff|");
    }

    @Test
    void endsABodyWithItsTrailersButNoFramingField() {
        MessageEncoder.lastChunk(out, HeaderBlock.EMPTY);
        MessageEncoder.lastChunk(
                out,
                new HeaderBlock.Builder()
                        .add("X-Result", "ok")
                        .add("Content-Length", "1")
                        .build());
        assertThat(written()).isEqualTo("0||0|X-Result: ok||");
    }
}
