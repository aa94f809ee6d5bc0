package dev.treadle.internal.codec.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.codec.http1.BadMessageException;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyHeaderTest {
    private static final String V6 = "20010db8 00000000 00000000 0000000";

    /** Text with {@code |} for CRLF, or after {@code v2} the hex of what follows the signature. */
    private static byte[] bytes(String header) {
        return header.startsWith("v2")
                ? HexFormat.of()
                        .parseHex(
                                "0d0a0d0a000d0a515549540a" + header.substring(2).replace(" ", ""))
                : header.replace("|", "\r\n").getBytes(ISO_8859_1);
    }

    private static ByteCursor cursor(byte[] bytes, int count) {
        ByteCursor in = new ByteCursor();
        in.add(Arrays.copyOf(bytes, count), count);
        return in;
    }

    @ParameterizedTest
    @CsvSource({
        "PROXY TCP4 192.0.2.1 192.0.2.2 0 65535|,            /192.0.2.1:0 /192.0.2.2:65535",
        "PROXY TCP6 2001:db8::1 2001:DB8::2 1 2|,            /[2001:db8:0:0:0:0:0:1]:1 /[2001:db8:0:0:0:0:0:2]:2",
        "PROXY TCP6 ::ffff:192.0.2.1 ::ffff:192.0.2.2 1 2|,  /192.0.2.1:1 /192.0.2.2:2",
        "PROXY UNKNOWN|,                                     null null",
        "PROXY UNKNOWN anything at all|,                     null null",
        "v2 21 11 000c c0000201 c0000202 ffff 0050,          /192.0.2.1:65535 /192.0.2.2:80",
        "v2 21 11 0010 c0000201 c0000202 0001 0002 04000100, /192.0.2.1:1 /192.0.2.2:2",
        "v2 21 21 0024 " + V6 + "1" + V6 + "2 0001 0002,     /[2001:db8:0:0:0:0:0:1]:1 /[2001:db8:0:0:0:0:0:2]:2",
        "v2 20 11 000c c0000201 c0000202 0001 0002,          null null",
        "v2 20 ff 0000,                                      null null",
        "v2 21 00 0002 abcd,                                 null null",
        "v2 21 12 000c c0000201 c0000202 0001 0002,          null null",
    })
    void aHeaderIsTakenOnlyOnceWholeAndLeavesWhatFollows(String text, String addresses) throws Exception {
        byte[] bytes = bytes(text);
        for (int count = 0; count < bytes.length; count++) {
            ByteCursor part = cursor(bytes, count);
            assertThat(ProxyHeader.parse(part)).isNull();
            assertThat(part.remaining()).isEqualTo(count);
        }
        for (int trailing = 0; trailing < 3; trailing++) {
            ByteCursor in = cursor(bytes, bytes.length + trailing);
            ProxyHeader header = ProxyHeader.parse(in);
            assertThat(header.source() + " " + header.destination()).isEqualTo(addresses);
            assertThat(in.remaining()).isEqualTo(trailing);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "G",
                "proxy TCP4 192.0.2.1 192.0.2.2 1 2|",
                "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\n",
                "PROXY TCP4 192.0.2.1 192.0.2.2 1 2 |",
                "PROXY TCP4 192.0.2.1 192.0.2.2 1|",
                "PROXY TCP4 192.0.2.1 192.0.2.2 01 2|",
                "PROXY TCP4 192.0.2.1 192.0.2.2 1 65536|",
                "PROXY TCP4 192.0.2.256 192.0.2.2 1 2|",
                "PROXY TCP4 192.0.2.01 192.0.2.2 1 2|",
                "PROXY TCP4 192.1 192.0.2.2 1 2|",
                "PROXY TCP4 cafe 192.0.2.2 1 2|",
                "PROXY TCP4 ::1 ::1 1 2|",
                "PROXY TCP6 192.0.2.1 192.0.2.2 1 2|",
                "PROXY UNKNOWNS|",
                "v2 11 11 0000",
                "v2 22 11 0000",
                "v2 21 41 0000",
                "v2 21 91 0000",
                "v2 21 13 0000",
                "v2 21 11 000b c0000201 c0000202 0001 00",
                "v2 21 21 000c c0000201 c0000202 0001 0002",
            })
    void aMalformedHeaderIsRefused(String text) {
        byte[] bytes = bytes(text);
        assertThatThrownBy(() -> ProxyHeader.parse(cursor(bytes, bytes.length)))
                .isInstanceOf(BadMessageException.class);
    }

    @Test
    void aLineEndsWithin107Bytes() throws Exception {
        String start = "PROXY UNKNOWN " + "x".repeat(91);

        assertThat(ProxyHeader.parse(cursor(bytes(start + "|"), 107))).isNotNull();
        assertThatThrownBy(() -> ProxyHeader.parse(cursor(bytes(start + "x|"), 108)))
                .hasMessageContaining("107");
    }
}
