package dev.treadle.internal.codec.http1;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class HeadRetentionTest {
    private static final String HEAD = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 60000\r\n\r\n";

    private final ByteCursor in = new ByteCursor();

    private HeaderBlock parse(String text) throws BadMessageException {
        in.add(Ascii.bytes(text), text.length());
        RequestParser parser = new RequestParser(new HeadLimits(1024, 1024, 10));
        return Objects.requireNonNull(parser.parse(in)).headers();
    }

    @Test
    void aHeadDoesNotKeepTheBodyThatArrivedWithIt() throws BadMessageException {
        HeaderBlock headers = parse("\r\n" + HEAD + "x".repeat(60_000));

        assertThat(headers.array()).hasSize(HEAD.length());
        assertThat(headers.first("Host")).isEqualTo("a");
        assertThat(headers.first("Content-Length")).isEqualTo("60000");
        assertThat(in.remaining()).isEqualTo(60_000);
    }

    @Test
    void aHeadThatArrivedWithLittleElseIsNotCopied() throws BadMessageException {
        assertThat(parse(HEAD + "x".repeat(1000)).array()).isSameAs(in.array());
    }
}
