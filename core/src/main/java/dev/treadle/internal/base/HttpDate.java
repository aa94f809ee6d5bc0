package dev.treadle.internal.base;

import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** The IMF-fixdate of RFC 9110 §5.6.7. {@code DateTimeFormatter} would load locale data before the first reply. */
public final class HttpDate {
    private static final String DAYS = "MonTueWedThuFriSatSun";
    private static final String MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec";

    private static volatile Stamp latest = new Stamp(Clock.epochSecond());

    private static final class Stamp {
        final long epochSecond;
        final byte[] text;

        Stamp(long epochSecond) {
            this.epochSecond = epochSecond;
            this.text = Ascii.bytes(format(epochSecond));
        }
    }

    private HttpDate() {}

    /** The date by the coarse clock. The array is shared and must not be changed. */
    public static byte[] now() {
        Stamp stamp = latest;
        long second = Clock.epochSecond();
        if (stamp.epochSecond != second) {
            stamp = new Stamp(second);
            latest = stamp;
        }
        return stamp.text;
    }

    public static String format(long epochSecond) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC);
        return nameOf(DAYS, time.getDayOfWeek().getValue()) + ", " + twoDigits(time.getDayOfMonth()) + " "
                + nameOf(MONTHS, time.getMonthValue()) + " " + time.getYear() + " " + twoDigits(time.getHour()) + ":"
                + twoDigits(time.getMinute()) + ":" + twoDigits(time.getSecond()) + " GMT";
    }

    private static String nameOf(String names, int number) {
        return names.substring(3 * number - 3, 3 * number);
    }

    private static String twoDigits(int number) {
        return (number < 10 ? "0" : "") + number;
    }
}
