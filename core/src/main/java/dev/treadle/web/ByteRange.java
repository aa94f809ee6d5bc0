package dev.treadle.web;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A part of some content: RFC 9110 §14.1.2. One of no length cannot be satisfied. */
record ByteRange(long offset, long length) {
    private static final Pattern ONE = Pattern.compile("bytes=[ \t]*(\\d*)-(\\d*)", Pattern.CASE_INSENSITIVE);

    /** Returns null for a header to ignore: one that is malformed, or that asks for several ranges. */
    static @Nullable ByteRange parse(String header, long size) {
        Matcher range = ONE.matcher(header);
        if (!range.matches()
                || size == 0
                || (range.group(1).isEmpty() && range.group(2).isEmpty())) {
            return null;
        }
        long last = range.group(2).isEmpty() ? Long.MAX_VALUE : number(range.group(2));
        if (range.group(1).isEmpty()) {
            return new ByteRange(size - Math.min(last, size), Math.min(last, size));
        }
        long first = number(range.group(1));
        return last < first ? null : new ByteRange(first, Math.max(0, Math.min(last, size - 1) - first + 1));
    }

    private static long number(String digits) {
        try {
            return Long.parseLong(digits);
        } catch (NumberFormatException _) {
            return Long.MAX_VALUE;
        }
    }

    String contentRange(long size) {
        return "bytes " + (length == 0 ? "*" : offset + "-" + (offset + length - 1)) + "/" + size;
    }
}
