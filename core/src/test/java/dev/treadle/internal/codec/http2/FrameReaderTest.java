package dev.treadle.internal.codec.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.codec.http1.HeadLimits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Frames are written in hex, as length, type, flags, stream and payload. Each case is fed whole and byte by byte. */
class FrameReaderTest {
    private static final String SETTINGS = "000000 04 00 00000000";

    private static final class Events implements FrameReader.Listener {
        final List<String> seen = new ArrayList<>();

        @Override
        public void data(int stream, byte[] bytes, int offset, int length, int counted, boolean endStream) {
            seen.add("data " + stream + " " + new String(bytes, offset, length, ISO_8859_1) + " " + counted + " "
                    + endStream);
        }

        @Override
        public void headers(int stream, FieldSection fields, boolean endStream) {
            seen.add("headers " + stream + " " + fields.method() + " " + fields.path() + " " + endStream);
        }

        @Override
        public void reset(int stream, ErrorCode code) {
            seen.add("reset " + stream + " " + code);
        }

        @Override
        public void setting(int id, long value) {
            seen.add("setting " + id + " " + value);
        }

        @Override
        public void settingsEnded() {}

        @Override
        public void ping(long payload, boolean ack) {
            seen.add("ping " + Long.toHexString(payload) + " " + ack);
        }

        @Override
        public void goAway(int lastStream, ErrorCode code, String detail) {
            seen.add("goAway " + lastStream + " " + code + " " + detail);
        }

        @Override
        public void windowUpdate(int stream, int increment) {
            seen.add("window " + stream + " " + increment);
        }

        @Override
        public void streamError(int stream, ErrorCode code, String detail) {
            seen.add("streamError " + stream + " " + code);
        }

        @Override
        public void idleFrame() {
            seen.add("idle");
        }
    }

    private static String read(String hex) {
        byte[] bytes = HexFormat.of().parseHex(hex.replace(" ", ""));
        String whole = read(bytes, bytes.length);
        assertThat(read(bytes, 1)).as("byte by byte").isEqualTo(whole);
        return whole;
    }

    private static String read(byte[] bytes, int step) {
        Events events = new Events();
        FrameReader reader = new FrameReader(new HeadLimits(1000, 100_000, 10), events);
        ByteCursor in = new ByteCursor();
        try {
            for (int at = 0; at < bytes.length; at += step) {
                in.add(Arrays.copyOfRange(bytes, at, at + step), step);
                while (reader.read(in)) {
                    assertThat(reader.sawSettings()).isTrue();
                }
            }
        } catch (Http2Exception e) {
            events.seen.add(e.code().toString());
        }
        return String.join("; ", events.seen);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            000002 00 01 00000001 6869                            | data 1 hi 2 true
            000005 00 08 80000001 02 6869 0000                    | data 1 hi 5 false
            000002 01 05 00000003 8284                            | headers 3 GET / true
            000009 01 2c 00000003 01 0000000110 8284 00           | headers 3 GET / false
            000002 01 01 00000003 8204 000002 09 04 00000003 012f | idle; headers 3 GET / true
            000005 02 00 00000001 0000000310                      | idle
            000004 03 00 00000001 00000008                        | reset 1 CANCEL
            000004 03 00 00000001 ffffffff                        | reset 1 INTERNAL_ERROR
            00000c 04 00 00000000 0004 00000001 00ff ffffffff     | setting 4 1; setting 255 4294967295
            000008 06 01 00000000 00000001ffffffff                | ping 1ffffffff true
            00000a 07 00 00000000 00000005 00000000 6869          | goAway 5 NO_ERROR hi
            000004 08 00 00000000 80000001                        | window 0 1
            000001 f0 ff 00000007 00                              | idle
            """)
    void aValidFrameGivesItsEvent(String frames, String events) {
        assertThat(read(SETTINGS + frames)).isEqualTo(events);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            004001 00 00 00000001                       | FRAME_SIZE_ERROR
            000000 00 00 00000000                       | PROTOCOL_ERROR
            000000 00 08 00000001                       | FRAME_SIZE_ERROR
            000002 00 08 00000001 0200                  | PROTOCOL_ERROR
            000004 01 24 00000001 00000000              | FRAME_SIZE_ERROR
            000001 01 04 00000001 80                    | COMPRESSION_ERROR
            000000 01 00 00000001 000000 09 04 00000003 | idle; PROTOCOL_ERROR
            000000 01 00 00000001 000000 f0 00 00000001 | idle; PROTOCOL_ERROR
            000000 09 04 00000001                       | PROTOCOL_ERROR
            000001 02 00 00000001 00                    | streamError 1 FRAME_SIZE_ERROR
            000005 02 00 00000001 0000000110            | streamError 1 PROTOCOL_ERROR
            000001 03 00 00000001 00                    | FRAME_SIZE_ERROR
            000001 04 00 00000000 00                    | FRAME_SIZE_ERROR
            000006 04 01 00000000 000400000001          | FRAME_SIZE_ERROR
            000006 04 00 00000000 000200000002          | PROTOCOL_ERROR
            000006 04 00 00000000 000480000000          | FLOW_CONTROL_ERROR
            000006 04 00 00000000 000500003fff          | PROTOCOL_ERROR
            000004 05 04 00000001 00000002              | PROTOCOL_ERROR
            000008 06 00 00000001 0000000000000000      | PROTOCOL_ERROR
            000004 07 00 00000000 00000000              | FRAME_SIZE_ERROR
            000004 08 00 00000000 00000000              | PROTOCOL_ERROR
            000004 08 00 00000001 00000000              | streamError 1 PROTOCOL_ERROR
            """)
    void aBrokenFrameGivesItsError(String frames, String events) {
        assertThat(read(SETTINGS + frames)).isEqualTo(events);
    }

    @Test
    void theFirstFrameMustBeSettings() {
        assertThat(read("000000 04 01 00000000")).isEqualTo("PROTOCOL_ERROR");
    }

    @ParameterizedTest
    @ValueSource(ints = {16_383, 16_384, 16_385, 32_768, 32_769})
    void aBlockAtTheEdgeOfAFrameIsWrittenAndReadBack(int size) {
        ByteBuilder out = new ByteBuilder(16);
        Frames.settings(out);
        int start = Frames.beginHeaders(out);
        out.append(0x82);
        out.append(0x84);
        // Beside its value, the field takes a type, a name with its length, and a length of three or four bytes.
        new HpackEncoder().field(out, "x", "v".repeat(size - (size < 16_500 ? 8 : 9)));
        assertThat(out.length() - start - Frames.HEADER_BYTES).isEqualTo(size);
        Frames.endHeaders(out, start, 1, true);
        assertThat(read(HexFormat.of().formatHex(out.array(), 0, out.length()))).isEqualTo("headers 1 GET / true");
    }
}
