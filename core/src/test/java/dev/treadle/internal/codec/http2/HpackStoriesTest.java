package dev.treadle.internal.codec.http2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Decodes what other encoders wrote: the stories of hpack-test-case, if they are in {@code ../shared/hpack}. */
class HpackStoriesTest {
    /** Tests run in the module's folder. */
    private static final Path STORIES = Path.of(System.getProperty("hpack.stories", "../../shared/hpack"));

    /** A JSON member whose value is a string. In a story, that is a wire, a field or the description. */
    private static final Pattern MEMBER =
            Pattern.compile("\"([^\"\\s]++)\"\\s*:\\s*\"((?:[^\"\\\\]++|\\\\.)*+)\"(\\s*})?");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");

    @Test
    void everyStoryIsDecoded() throws IOException {
        assumeTrue(Files.isDirectory(STORIES), "no stories");
        try (Stream<Path> files = Files.walk(STORIES.toRealPath())) {
            List<Path> stories =
                    files.filter(file -> file.toString().endsWith(".json")).toList();
            assertThat(stories).isNotEmpty();
            for (Path story : stories) {
                check(story);
            }
        }
    }

    private static void check(Path story) throws IOException {
        BlockDecoder decoder = new BlockDecoder();
        List<String> decoded = new ArrayList<>();
        List<String> expected = new ArrayList<>();
        for (Matcher member = MEMBER.matcher(Files.readString(story)); member.find(); ) {
            if (member.group(1).equals("wire")) {
                decoded.addAll(decoder.decode(HexFormat.of().parseHex(member.group(2))));
            } else if (!member.group(1).equals("description") && member.group(3) != null) {
                expected.add(member.group(1) + ": " + unescape(member.group(2)));
            }
        }
        assertThat(decoded).as(story.toString()).isNotEmpty().isEqualTo(expected);
    }

    private static String unescape(String text) {
        return ESCAPE.matcher(text)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2)
                                : Character.toString(Integer.parseInt(escape.group(1), 16))));
    }
}
