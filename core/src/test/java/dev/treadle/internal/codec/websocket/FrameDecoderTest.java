package dev.treadle.internal.codec.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FrameDecoderTest {
    private static final int LIMIT = 100_000;

    /** The examples of RFC 6455 §5.7 and RFC 7692 §7.2.3 are among these. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SERVER | 8185 37fa213d 7f9f4d5158                                | TEXT Hello
            SERVER | 0182 00000000 61e2 8980 00000000 8082 00000000 82ac     | PING , TEXT a€
            CLIENT | 0103 48656c 0000 8002 6c6f 8201 61                      | TEXT Hello, BINARY a
            CLIENT | 8905 48656c6c6f 8a01 61                                 | PING Hello, PONG a
            CLIENT | c107 f248cdc9c90700                                     | TEXT Hello
            CLIENT | 4103 f248cd 8004 c9c90700                               | TEXT Hello
            CLIENT | c10b 000500faff48656c6c6f00                             | TEXT Hello
            CLIENT | c108 f348cdc9c9070000                                   | TEXT Hello
            CLIENT | c10d f24805000000ffffcac9c90700                         | TEXT Hello
            CLIENT | 8800 c101 00 8101 61                                    | CLOSE , TEXT , TEXT a
            """)
    void framesBecomeWholeMessages(Role role, String hex, String events) {
        assertThat(decode(role, true, bytes(hex))).isEqualTo(events);
    }

    /** Each input ends at the byte that shows the fault. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SERVER | 8100                     | 1002 | not masked
            CLIENT | 8180                     | 1002 | is masked
            CLIENT | a100                     | 1002 | reserved bit
            CLIENT | c900                     | 1002 | reserved bit
            CLIENT | 4100 c000                | 1002 | reserved bit
            CLIENT | 8300                     | 1002 | opcode 3
            CLIENT | 8b00                     | 1002 | opcode 11
            CLIENT | 0900                     | 1002 | fragmented
            CLIENT | 897e                     | 1002 | 125 bytes
            CLIENT | 8000                     | 1002 | has no message
            CLIENT | 0100 8100                | 1002 | inside another
            CLIENT | 827e 007d                | 1002 | shortest
            CLIENT | 827f 8000000000010000    | 1002 | negative
            CLIENT | 8801 03                  | 1002 | no valid code
            CLIENT | 8802 03ed                | 1002 | no valid code
            CLIENT | 8803 03e8 e2             | 1007 | UTF-8
            CLIENT | 0170 c0                  | 1007 | UTF-8
            CLIENT | 0170 e09f                | 1007 | UTF-8
            CLIENT | 0170 eda0                | 1007 | UTF-8
            CLIENT | 0170 61616161616161 f490 | 1007 | UTF-8
            CLIENT | 8102 e282                | 1007 | UTF-8
            CLIENT | c107 000100feff ff 00    | 1007 | UTF-8
            CLIENT | c201 07                  | 1007 | corrupt
            CLIENT | 827f 00000000000186a1    | 1009 | 100001 bytes exceeds 100000 bytes (maxMessageBytes)
            CLIENT | 0201 00 807f 7fffffffffffffff | 1009 | maxMessageBytes
            """)
    void badInputFailsAsSoonAsItShows(Role role, String hex, String code, String problem) {
        assertThat(decode(role, true, bytes(hex))).startsWith(code).contains(problem);
    }

    @Test
    void compressionMustHaveBeenAgreed() {
        assertThat(decode(Role.CLIENT, false, bytes("c100"))).startsWith("1002");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7, 8, 9, 125, 126, 16_385, 65_535, 65_536, LIMIT})
    void whatAClientEncodesAServerDecodes(int size) {
        StringBuilder text = new StringBuilder();
        new Random(size).ints(size, ' ', 127).forEach(text::appendCodePoint);
        byte[] plain = text.toString().getBytes(UTF_8);
        for (byte[] frame : List.of(
                Frames.masked(0x81, plain, 0x9a3c51e7), Frames.masked(0xc1, Deflate.compress(plain), 0x01020384))) {
            assertThat(decode(Role.SERVER, true, frame)).isEqualTo("TEXT " + text);
        }
    }

    @Test
    void theLimitCountsAfterInflating() {
        byte[] frame = Frames.masked(0xc2, Deflate.compress(new byte[100 * LIMIT]), 1);
        assertThat(decode(Role.SERVER, true, frame)).startsWith("1009").contains("at least 100001 bytes");
    }

    @Test
    void aDeclaredLengthAloneClaimsLittleMemory() throws Exception {
        FrameDecoder decoder = new FrameDecoder(Role.CLIENT, false, 16 << 20, _ -> true);
        feed(decoder, bytes("827f 0000000001000000 00"), 1, new ArrayList<>());
        assertThat(decoder.heldBytes()).isEqualTo(FrameDecoder.FIRST_BYTES);
    }

    @Test
    void aLongCloseReasonIsCutBetweenCharacters() {
        assertThat(Frames.closeReason(Frames.closePayload(1000, "é".repeat(100))))
                .isEqualTo("é".repeat(61));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            permessage-deflate; client_max_window_bits                                   | 0
            permessage-deflate; server_max_window_bits="10"                              | 10
            other,permessage-deflate; unknown,permessage-deflate;server_max_window_bits=9 | 9
            permessage-deflate; server_max_window_bits                                   |
            permessage-deflate; client_max_window_bits=16                                |
            permessage-deflate; client_no_context_takeover=9                             |
            permessage-deflate; server_no_context_takeover; server_no_context_takeover   |
            """)
    void theFirstValidOfferOfCompressionIsAccepted(String offers, Integer windowBits) {
        assertThat(DeflateTerms.accept(List.of(offers.split(","))))
                .isEqualTo(windowBits == null ? null : new DeflateTerms(windowBits));
    }

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex.replace(" ", ""));
    }

    /** Feeds the input whole, in threes and byte by byte, which must agree. */
    private static String decode(Role role, boolean deflate, byte[] input) {
        List<String> outcomes = new ArrayList<>();
        for (int step : new int[] {input.length, 3, 1}) {
            List<String> events = new ArrayList<>();
            try {
                feed(new FrameDecoder(role, deflate, LIMIT, _ -> true), input, step, events);
            } catch (BadFrameException e) {
                events.add(e.closeCode() + " " + e.getMessage());
            }
            outcomes.add(String.join(", ", events));
        }
        assertThat(outcomes).containsOnly(outcomes.getFirst());
        return outcomes.getFirst();
    }

    private static void feed(FrameDecoder decoder, byte[] input, int step, List<String> events)
            throws BadFrameException {
        for (ByteBuffer in = ByteBuffer.wrap(input); in.hasRemaining(); ) {
            int count = Math.min(Math.min(step, in.remaining()), decoder.room());
            in.get(decoder.array(), decoder.offset(), count);
            FrameDecoder.Event event = decoder.filled(count);
            if (event != FrameDecoder.Event.NONE) {
                events.add(event + " " + new String(decoder.takePayload(), UTF_8));
            }
        }
    }
}
