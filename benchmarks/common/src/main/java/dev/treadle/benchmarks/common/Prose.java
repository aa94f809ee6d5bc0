package dev.treadle.benchmarks.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Made-up words, a few common and many rare, so that they compress about as well as a real text. Alike in every JVM. */
public final class Prose {
    /** The reply of {@code /text}. */
    public static final byte[] TEXT = Arrays.copyOf(new Prose().words(20_000).getBytes(UTF_8), 50_000);

    private static final String LETTERS = "eeettaaooiinnsshrdlcumwfgypb";

    private final Random random = new Random(1);
    private final List<String> vocabulary =
            Stream.generate(this::newWord).limit(1000).toList();

    public String words(int count) {
        return Stream.generate(() -> vocabulary.get((int) Math.pow(vocabulary.size(), random.nextDouble())))
                .limit(count)
                .collect(Collectors.joining(" "));
    }

    private String newWord() {
        return random.ints(random.nextInt(2, 10), 0, LETTERS.length())
                .mapToObj(at -> LETTERS.substring(at, at + 1))
                .collect(Collectors.joining());
    }
}
