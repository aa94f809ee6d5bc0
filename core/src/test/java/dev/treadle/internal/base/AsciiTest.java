package dev.treadle.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class AsciiTest {
    /** RFC 9110 §5.5, one byte at a time. */
    private static int firstControl(byte[] bytes, int from, int to) {
        for (int i = from; i < to; i++) {
            if (bytes[i] == 0x7f || (bytes[i] >= 0 && bytes[i] < ' ' && bytes[i] != '\t')) {
                return i;
            }
        }
        return to;
    }

    @Property(seed = "55", tries = 2000)
    void fieldTextEndsWhereAPlainLoopSays(@ForAll Random random) {
        byte[] bytes = new byte[random.nextInt(48)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (random.nextInt(6) == 0 ? '\t' : random.nextInt(256));
        }
        int to = random.nextInt(bytes.length + 1);
        int from = random.nextInt(to + 1);
        assertThat(Ascii.endOfFieldText(bytes, from, to)).isEqualTo(firstControl(bytes, from, to));
    }

    @Test
    void judgesEveryByteAtEveryPlaceInAWord() {
        byte[] bytes = new byte[19];
        for (int neighbour : new int[] {'\t', ' ', '~', 0x80, 0xff}) {
            for (int at = 0; at < bytes.length; at++) {
                for (int b = 0; b < 256; b++) {
                    Arrays.fill(bytes, (byte) neighbour);
                    bytes[at] = (byte) b;
                    assertThat(Ascii.endOfFieldText(bytes, 0, bytes.length))
                            .as("%d at %d among %d", b, at, neighbour)
                            .isEqualTo(firstControl(bytes, 0, bytes.length));
                }
            }
        }
    }

    @Test
    void aTokenIsVisibleAsciiWithNoDelimiter() {
        for (char c = 0; c < 256; c++) {
            boolean token = c > ' ' && c < 0x7f && "\"(),/:;<=>?@[\\]{}".indexOf(c) < 0;
            assertThat(Ascii.isToken((byte) c)).as("%d", (int) c).isEqualTo(token);
            assertThat(Ascii.isToken("a" + c)).as("%d", (int) c).isEqualTo(token);
        }
        assertThat(Ascii.isToken("")).isFalse();
        assertThat(Ascii.isToken("š")).as("its low byte is 'a'").isFalse();
    }

    @Test
    void foldsTheCaseOfLettersOnly() {
        for (char a = 0; a < 128; a++) {
            for (char b = 0; b < 128; b++) {
                String text = String.valueOf(b);
                boolean same = String.valueOf(a).toLowerCase(Locale.ROOT).equals(text.toLowerCase(Locale.ROOT));
                assertThat(Ascii.equalsIgnoreCase(new byte[] {(byte) a}, 0, 1, text))
                        .as("%d and %d", (int) a, (int) b)
                        .isEqualTo(same);
            }
        }
    }
}
