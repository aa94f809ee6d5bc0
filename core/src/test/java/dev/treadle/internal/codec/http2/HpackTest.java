package dev.treadle.internal.codec.http2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.internal.base.ByteBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HpackTest {
    private static final List<String> NAMES =
            List.of("content-type", "etag", "set-cookie", "authorization", "x-a", "x-b", "x-" + "n".repeat(130));

    private static List<String> decode(BlockDecoder decoder, String hex) {
        return decoder.decode(HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    private static byte[] encode(HpackEncoder encoder, List<String> fields) {
        ByteBuilder out = new ByteBuilder(16);
        encoder.begin(out);
        for (String field : fields) {
            String[] parts = field.split(": ", 2);
            encoder.field(out, parts[0], parts[1]);
        }
        return Arrays.copyOf(out.array(), out.length());
    }

    @Property(seed = "7541", tries = 200)
    void blocksSurviveARoundTripWhileTheTableIsResized(@ForAll Random random) {
        HpackEncoder encoder = new HpackEncoder();
        BlockDecoder decoder = new BlockDecoder();
        for (int block = 0; block < 40; block++) {
            while (random.nextInt(8) == 0) {
                encoder.limitTable(random.nextInt(1 << random.nextInt(15)));
            }
            List<String> fields = new ArrayList<>();
            for (int count = random.nextInt(12); count > 0; count--) {
                int length = random.nextInt(1 << random.nextInt(11));
                fields.add(NAMES.get(random.nextInt(NAMES.size())) + ": "
                        + (random.nextBoolean() ? "a" : "\u00e9").repeat(length));
            }
            assertThat(decoder.decode(encode(encoder, fields))).isEqualTo(fields);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 126, 127, 128, 254, 255, 16_510, 16_511})
    void aLengthAtTheEdgeOfItsBytesSurvives(int length) {
        List<String> fields = List.of("x: " + "v".repeat(length));
        assertThat(new BlockDecoder().decode(encode(new HpackEncoder(), fields)))
                .isEqualTo(fields);
    }

    @Test
    void aRepeatedFieldTakesOneByte() {
        HpackEncoder encoder = new HpackEncoder();
        encode(encoder, List.of("x-a: b"));
        assertThat(encode(encoder, List.of("X-A: b"))).containsExactly(0xbe);
    }

    @ParameterizedTest
    @ValueSource(strings = {"authorization", "Proxy-Authorization", "cookie", "Set-Cookie"})
    void aSecretIsNeverIndexed(String name) {
        HpackEncoder encoder = new HpackEncoder();
        byte[] first = encode(encoder, List.of(name + ": secret"));
        assertThat(first[0] & 0xf0).isEqualTo(0x10);
        assertThat(encode(encoder, List.of(name + ": secret"))).isEqualTo(first);
    }

    @Test
    void aTableThatShrankAndGrewSaysBoth() {
        HpackEncoder encoder = new HpackEncoder();
        encoder.limitTable(0);
        encoder.limitTable(1 << 20);
        assertThat(encode(encoder, List.of())).containsExactly(0x20, 0x3f, 0xe1, 0x1f);
    }

    @Test
    void huffmanCodesOfTheLeastAndGreatestLengthAreDecoded() {
        BlockDecoder decoder = new BlockDecoder();
        assertThat(decode(decoder, "01 80")).containsExactly(":authority: ");
        assertThat(decode(decoder, "01 81 07")).containsExactly(":authority: 0");
        assertThat(decode(decoder, "01 85 0000000000")).containsExactly(":authority: 00000000");
        assertThat(decode(decoder, "01 84 fffffff3")).containsExactly(":authority: \n");
        assertThat(decode(decoder, "01 84 fffffbbf")).containsExactly(":authority: \u00ff");
    }

    @Test
    void anEntryCanTakeItsNameFromTheOneThatItEvicts() {
        BlockDecoder decoder = new BlockDecoder();
        assertThat(decode(decoder, "3f09 40 0161 0162 7e 0163 be")).containsExactly("a: b", "a: c", "a: c");
        assertThatThrownBy(() -> decode(decoder, "bf")).hasMessageContaining("not in the table");
    }

    @ParameterizedTest
    @CsvSource({
        "80, not in the table",
        "be, not in the table",
        "ff, ends in the middle",
        "40, ends in the middle",
        "ff ffffffff07, too large",
        "ff 808080808000, too large",
        "01 05 61, past the end",
        "3f e21f, exceeds 4096",
        "82 20, follows a field",
        "01 81 00, not padded",
        "01 81 ff, not padded",
        "01 82 07ff, not padded",
        "01 84 ffffffff, end-of-string"
    })
    void aBrokenBlockIsACompressionError(String hex, String reason) {
        assertThatThrownBy(() -> decode(new BlockDecoder(), hex))
                .hasMessageStartingWith("COMPRESSION_ERROR")
                .hasMessageContaining(reason);
    }

    @Test
    void aShortBlockCannotCopyALongNameWithoutEnd() {
        String block = "40 7f a11e" + "61".repeat(4000) + "00" + "0f2f00".repeat(1000);
        assertThatThrownBy(() -> decode(new BlockDecoder(), block)).hasMessageStartingWith("ENHANCE_YOUR_CALM");
    }
}
