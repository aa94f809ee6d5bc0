package dev.treadle.client;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A cookie that a server has set. Section numbers are RFC 6265's. */
record Cookie(Key key, String value, Instant expiry, boolean secure) {
    private static final int MAX_BYTES = 4096;
    private static final Duration MAX_AGE = Duration.ofDays(400);
    private static final String MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec ";
    private static final Pattern TIME = Pattern.compile("(\\d\\d?):(\\d\\d?):(\\d\\d?)(?!\\d).*");
    private static final Pattern NUMBER = Pattern.compile("(\\d{1,4})(?!\\d).*");

    /** What a later cookie must share to replace it. */
    record Key(String name, String domain, boolean hostOnly, String path) {}

    /** §5.2 and §5.3. Returns null for one that is to be ignored. */
    static @Nullable Cookie parse(String field, Origin origin, String requestPath, Instant now) {
        String[] parts = field.split(";", -1);
        String[] pair = parts[0].split("=", 2);
        if (pair.length < 2 || pair[0].isBlank() || parts[0].length() > MAX_BYTES) {
            return null;
        }
        Map<String, String> attributes = new HashMap<>();
        for (int i = 1; i < parts.length; i++) {
            String[] attribute = parts[i].split("=", 2);
            String name = attribute[0].strip().toLowerCase(Locale.ROOT);
            String value = attribute.length < 2 ? "" : attribute[1].strip();
            if (parts[i].length() <= MAX_BYTES && isUsable(name, value)) {
                attributes.put(name, value);
            }
        }
        String domain =
                attributes.getOrDefault("domain", "").replaceFirst("^\\.", "").toLowerCase(Locale.ROOT);
        String path = attributes.getOrDefault("path", "");
        Key key = new Key(
                pair[0].strip(),
                domain.isEmpty() ? origin.host() : domain,
                !domain.matches(".+\\..+"),
                path.startsWith("/") ? path : requestPath.substring(0, Math.max(1, requestPath.lastIndexOf('/'))));
        Cookie cookie = new Cookie(key, pair[1].strip(), expiry(attributes, now), attributes.containsKey("secure"));
        return cookie.isFor(origin) && cookie.keepsPrefix() ? cookie : null;
    }

    /** An attribute that is not is ignored, so that an earlier one of its name holds. */
    private static boolean isUsable(String attribute, String value) {
        return switch (attribute) {
            case "max-age" -> value.matches("-?\\d+");
            case "expires" -> date(value) != null;
            case "domain" -> !value.isEmpty();
            default -> true;
        };
    }

    /** What a name's prefix promises the server. */
    private boolean keepsPrefix() {
        String name = key.name.toLowerCase(Locale.ROOT);
        return name.startsWith("__host-")
                ? secure && key.hostOnly && key.path.equals("/")
                : secure || !name.startsWith("__secure-");
    }

    private static Instant expiry(Map<String, String> attributes, Instant now) {
        String age = attributes.get("max-age");
        if (age != null) {
            return age.startsWith("-")
                    ? Instant.MIN
                    : age.length() > 9 ? now.plus(MAX_AGE) : now.plusSeconds(Long.parseLong(age));
        }
        return Objects.requireNonNullElse(date(attributes.getOrDefault("expires", "")), Instant.MAX);
    }

    /** §5.1.1, which takes the parts in any order and any punctuation. */
    private static @Nullable Instant date(String text) {
        Matcher time = null;
        int day = -1;
        int month = -1;
        int year = -1;
        for (String token : text.toLowerCase(Locale.ROOT).split("[^a-z0-9:]+", -1)) {
            Matcher asTime = TIME.matcher(token);
            Matcher asNumber = NUMBER.matcher(token);
            int digits = asNumber.matches() ? asNumber.group(1).length() : 0;
            if (time == null && asTime.matches()) {
                time = asTime;
            } else if (day < 0 && digits > 0 && digits <= 2) {
                day = Integer.parseInt(asNumber.group(1));
            } else if (month < 0 && token.length() >= 3 && MONTHS.contains(token.substring(0, 3) + " ")) {
                month = MONTHS.indexOf(token.substring(0, 3) + " ") / 4 + 1;
            } else if (year < 0 && digits >= 2) {
                year = Integer.parseInt(asNumber.group(1));
                year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
            }
        }
        try {
            return time == null || year < 1601
                    ? null
                    : LocalDateTime.of(
                                    year,
                                    month,
                                    day,
                                    Integer.parseInt(time.group(1)),
                                    Integer.parseInt(time.group(2)),
                                    Integer.parseInt(time.group(3)))
                            .toInstant(ZoneOffset.UTC);
        } catch (DateTimeException _) {
            return null;
        }
    }

    boolean isExpired(Instant now) {
        return !expiry.isAfter(now);
    }

    /** §5.1.3: an address is under no domain. */
    private boolean isFor(Origin origin) {
        String host = origin.host();
        boolean under = !key.hostOnly && host.endsWith("." + key.domain) && !host.matches("[\\d.]+|\\[.*");
        return (under || host.equals(key.domain)) && (origin.secure() || !secure);
    }

    /** §5.1.4. */
    boolean appliesTo(Origin origin, String path) {
        return path.startsWith(key.path)
                && (path.length() == key.path.length()
                        || key.path.endsWith("/")
                        || path.charAt(key.path.length()) == '/')
                && isFor(origin);
    }
}
