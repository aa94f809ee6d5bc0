package dev.treadle.http;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A cookie to set (RFC 6265). Immutable. It starts as safe as one can be: {@code Secure}, {@code HttpOnly}, {@code
 * SameSite=Lax}, for every path of this host alone, and until the browser closes.
 */
public final class Cookie {
    /** Browsers drop a larger name and value without a word. */
    private static final int MAX_BYTES = 4096;

    /** Whether requests that other sites cause carry the cookie. */
    public enum SameSite {
        STRICT,
        /** Only when the user follows a link. */
        LAX,
        NONE
    }

    private final String name;
    private final String value;
    private final String path;
    private final @Nullable String domain;
    private final @Nullable Duration maxAge;
    private final SameSite sameSite;
    private final boolean secure;
    private final boolean httpOnly;

    private Cookie(
            String name,
            String value,
            String path,
            @Nullable String domain,
            @Nullable Duration maxAge,
            SameSite sameSite,
            boolean secure,
            boolean httpOnly) {
        this.name = name;
        this.value = value;
        this.path = path;
        this.domain = domain;
        this.maxAge = maxAge;
        this.sameSite = sameSite;
        this.secure = secure;
        this.httpOnly = httpOnly;
        String lower = name.toLowerCase(Locale.ROOT);
        boolean forHost = lower.startsWith("__host-");
        if (!secure && (sameSite == SameSite.NONE || forHost || lower.startsWith("__secure-"))) {
            throw invalid(name, "must be Secure, for its prefix or SameSite=None, or browsers drop it");
        }
        if (forHost && (domain != null || !path.equals("/"))) {
            throw invalid(name, "cannot have a domain or a path, for its prefix");
        }
    }

    /**
     * A cookie with the defaults.
     *
     * @param value visible ASCII other than {@code " , ; \}. Encode anything else, with base64url for one.
     */
    public static Cookie of(String name, String value) {
        check(name, value);
        if (name.length() + value.length() > MAX_BYTES) {
            throw invalid(name, "exceeds " + MAX_BYTES + " bytes: it has " + (name.length() + value.length()));
        }
        return new Cookie(name, value, "/", null, null, SameSite.LAX, true, true);
    }

    private static void check(String name, String value) {
        if (!Ascii.isToken(name)) {
            throw invalid(name, "has a name that is not a token");
        }
        if (!value.chars().allMatch(c -> c > ' ' && c < 0x7f && "\",;\\".indexOf(c) < 0)) {
            throw invalid(
                    name, "has a space, a quote, a comma, a semicolon, a backslash or text outside ASCII; encode it");
        }
    }

    /** What makes a browser forget a cookie. It needs the path and domain that the cookie had. */
    public static Cookie removing(String name) {
        return of(name, "").withMaxAge(Duration.ZERO);
    }

    private static IllegalArgumentException invalid(String name, String problem) {
        return new IllegalArgumentException("cookie " + Log.quote(name) + " " + problem);
    }

    public Cookie withPath(String newPath) {
        if (!newPath.matches("/[!-:<-~]*")) {
            throw invalid(name, "cannot have the path " + Log.quote(newPath));
        }
        return new Cookie(name, value, newPath, domain, maxAge, sameSite, secure, httpOnly);
    }

    /** Shares it with a domain and every host under that. */
    public Cookie withDomain(String newDomain) {
        if (!newDomain.matches("[A-Za-z0-9._-]+")) {
            throw invalid(name, "cannot have the domain " + Log.quote(newDomain));
        }
        return new Cookie(name, value, path, newDomain, maxAge, sameSite, secure, httpOnly);
    }

    public Cookie withMaxAge(Duration age) {
        Settings.notNegative("maxAge", age);
        return new Cookie(name, value, path, domain, age, sameSite, secure, httpOnly);
    }

    public Cookie withSameSite(SameSite policy) {
        return new Cookie(name, value, path, domain, maxAge, Objects.requireNonNull(policy), secure, httpOnly);
    }

    /** Lets it travel in cleartext too. */
    public Cookie insecure() {
        return new Cookie(name, value, path, domain, maxAge, sameSite, false, httpOnly);
    }

    /** Lets the page's scripts read it. */
    public Cookie visibleToScripts() {
        return new Cookie(name, value, path, domain, maxAge, sameSite, secure, false);
    }

    public String name() {
        return name;
    }

    public String value() {
        return value;
    }

    /** The value of its {@code Set-Cookie}. */
    public String header() {
        Map<String, String> attributes = new LinkedHashMap<>();
        attributes.put("Path", path);
        if (domain != null) {
            attributes.put("Domain", domain);
        }
        if (maxAge != null) {
            attributes.put("Max-Age", Long.toString(Math.max(maxAge.toSeconds(), maxAge.isZero() ? 0 : 1)));
        }
        if (secure) {
            attributes.put("Secure", "");
        }
        if (httpOnly) {
            attributes.put("HttpOnly", "");
        }
        attributes.put(
                "SameSite",
                sameSite.name().charAt(0) + sameSite.name().substring(1).toLowerCase(Locale.ROOT));
        return header(name, value, attributes);
    }

    /**
     * The value of a {@code Set-Cookie} with just these attributes, for a framework that has a cookie class of its own.
     *
     * @param value as for {@link #of}, or that in double quotes
     * @param attributes in order; one whose value is empty is a flag
     */
    public static String header(String name, String value, Map<String, String> attributes) {
        boolean quoted = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
        check(name, quoted ? value.substring(1, value.length() - 1) : value);
        StringBuilder header = new StringBuilder(name).append('=').append(value);
        attributes.forEach((attribute, setting) -> {
            if (!Ascii.isToken(attribute) || !setting.chars().allMatch(c -> c >= ' ' && c < 0x7f && c != ';')) {
                throw invalid(name, "cannot have the attribute " + Log.quote(attribute + "=" + setting));
            }
            header.append("; ")
                    .append(attribute)
                    .append(setting.isEmpty() ? "" : "=")
                    .append(setting);
        });
        return header.toString();
    }

    /**
     * Visits the name and value of each cookie of a request, repeats included. Other software on a domain sets cookies
     * too, so one that is malformed hides no other.
     */
    public static void forEachIn(Headers request, BiConsumer<String, String> action) {
        for (String field : request.all("Cookie")) {
            for (String pair : field.split(";", -1)) {
                int equals = pair.indexOf('=');
                String name = equals < 0 ? "" : pair.substring(0, equals).trim();
                if (!name.isEmpty()) {
                    action.accept(name, pair.substring(equals + 1).trim());
                }
            }
        }
    }

    /** Leaves the value out, so it is safe for a log. */
    @Override
    public String toString() {
        return "cookie " + name;
    }
}
