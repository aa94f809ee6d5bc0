package dev.treadle.config;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads values as people write them. A failure says how to write one. */
final class Values {
    private static final String NUMBER = "(\\d{1,19}(?:\\.\\d{1,9})?)";
    private static final Pattern SPAN = Pattern.compile("\\G" + NUMBER + "\\h*([a-zµ]+)\\h*");
    private static final Pattern SIZE = Pattern.compile(NUMBER + "\\h*(?:([kmgt])(i?)(b?)|b|bytes?)?");

    private Values() {}

    static IllegalArgumentException invalid(String text, String wanted) {
        return new IllegalArgumentException("'" + text.replaceAll("\\p{Cc}", "?") + "' is not " + wanted);
    }

    /** Also of the no-break spaces that come with text from a web page. */
    static String trim(String text) {
        return text.replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
    }

    /** A properties file would make quotes and a trailing comment part of the value. */
    static String text(String text) {
        if (text.matches("(?s)[\"'“‘].*|.*\\s#.*")) {
            throw new IllegalArgumentException("it must stand alone, with no quotes around it and no comment after it");
        }
        return text;
    }

    static boolean flag(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw invalid(text, "true or false");
        };
    }

    static int count(String text) {
        try {
            return Integer.parseInt(text.replaceAll("(?<=\\d)_(?=\\d)", ""));
        } catch (NumberFormatException _) {
            throw invalid(text, "a whole number such as 10000");
        }
    }

    /** A bare number is refused, since some tools take it for seconds and others for milliseconds. */
    static Duration duration(String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        try {
            if (lower.startsWith("p") && !lower.contains("-")) {
                return Duration.parse(text);
            }
            BigDecimal nanos = BigDecimal.ZERO;
            Matcher span = SPAN.matcher(lower);
            int end = lower.equals("0") ? 1 : 0;
            for (; span.find(); end = span.end()) {
                nanos = nanos.add(new BigDecimal(span.group(1))
                        .multiply(BigDecimal.valueOf(unit(span.group(2)).toNanos(1))));
            }
            if (end > 0 && end == lower.length()) {
                return Duration.ofNanos(nanos.toBigInteger().longValueExact());
            }
        } catch (DateTimeException | ArithmeticException | NoSuchElementException _) {
            // It gets the same advice.
        }
        throw invalid(text, "a duration with a unit, such as 250ms, 30s or 1h30m");
    }

    private static TimeUnit unit(String name) {
        return switch (name) {
            case "ns" -> TimeUnit.NANOSECONDS;
            case "us", "µs" -> TimeUnit.MICROSECONDS;
            case "ms", "millis", "millisecond", "milliseconds" -> TimeUnit.MILLISECONDS;
            case "s", "sec", "secs", "second", "seconds" -> TimeUnit.SECONDS;
            case "m", "min", "mins", "minute", "minutes" -> TimeUnit.MINUTES;
            case "h", "hr", "hrs", "hour", "hours" -> TimeUnit.HOURS;
            case "d", "day", "days" -> TimeUnit.DAYS;
            default -> throw new NoSuchElementException(name);
        };
    }

    /** {@code MB} is a million, and {@code MiB} is 2^20. So is a bare {@code M}, as in {@code -Xmx}. */
    static long size(String text) {
        Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT).replaceAll("(?<=\\d)_(?=\\d)", ""));
        if (size.matches() && (size.group(2) != null || !size.group(1).contains("."))) {
            int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
            boolean decimal =
                    power > 0 && size.group(3).isEmpty() && !size.group(4).isEmpty();
            BigDecimal bytes = new BigDecimal(size.group(1))
                    .multiply(BigDecimal.valueOf(decimal ? 1000 : 1024).pow(power));
            if (bytes.toBigInteger().bitLength() < Long.SIZE) {
                return bytes.longValue();
            }
        }
        throw invalid(text, "a size such as 512, 64KiB or 16MB");
    }

    static int smallSize(String text) {
        long bytes = size(text);
        if (bytes > Integer.MAX_VALUE) {
            throw invalid(text, "under 2GiB");
        }
        return (int) bytes;
    }

    static Path path(String text) {
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "it is not a path; in a properties file, write / or \\\\ for each backslash");
        }
        return Path.of(text(text));
    }

    static Path readable(String text) {
        Path file = path(text);
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw new IllegalArgumentException(
                    // People paste a key where its path belongs.
                    (text.contains("-----") ? "it" : file.toAbsolutePath()) + " is not a file that can be read");
        }
        return file;
    }

    static String[] list(String text) {
        return Arrays.stream(text.split(",", -1))
                .map(Values::trim)
                .filter(item -> !item.isEmpty())
                .toArray(String[]::new);
    }

    static String word(String text, String... words) {
        return Arrays.stream(words)
                .filter(word -> Keys.squashed(word).equals(Keys.squashed(text.toLowerCase(Locale.ROOT))))
                .findFirst()
                .orElseThrow(() -> invalid(text, "one of " + String.join(", ", words)));
    }
}
