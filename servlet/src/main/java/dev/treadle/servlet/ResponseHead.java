package dev.treadle.servlet;

import dev.treadle.http.Headers;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletResponse;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The half of a servlet response that keeps its status and headers. Changes are ignored once it is committed, and in an include. */
abstract class ResponseHead implements HttpServletResponse {
    private static final String TYPE = "Content-Type";
    private static final String LENGTH = "Content-Length";

    final Application application;
    ContentType contentType = new ContentType();

    /** Negative if it is not declared. */
    long length = -1;

    int status = SC_OK;

    /** How many includes are under way. */
    int includes;

    /** Names and values in turn, but for the type and the length. */
    private final List<String> fields = new ArrayList<>();

    private @Nullable Locale locale;

    ResponseHead(Application application) {
        this.application = application;
    }

    final boolean isFrozen() {
        return includes > 0 || isCommitted();
    }

    final void resetHead() {
        contentType = new ContentType();
        length = -1;
        status = SC_OK;
        locale = null;
        fields.clear();
    }

    /** The server writes the length of a whole reply itself. */
    final Headers headers(boolean withLength) {
        Headers.Builder headers = Headers.builder();
        for (int i = 0; i < fields.size(); i += 2) {
            headers.add(fields.get(i), printable(fields.get(i + 1)));
        }
        String type = contentType.header();
        // RFC 9110 §15.4.5: a cache would take a 304's type for that of what it has stored.
        if (type != null && status != SC_NOT_MODIFIED && status != SC_RESET_CONTENT) {
            headers.add(TYPE, printable(type));
        }
        if (locale != null && !containsHeader("Content-Language")) {
            headers.add("Content-Language", locale.toLanguageTag());
        }
        if (withLength && length >= 0) {
            headers.add(LENGTH, Long.toString(length));
        }
        return headers.build();
    }

    /** The API has no way to refuse a value. A control character becomes a space, and text beyond Latin-1 its UTF-8. */
    private static String printable(String value) {
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c < ' ' || c >= 0x7f) {
                String line = value.replaceAll("[\\x00-\\x08\\x0a-\\x1f\\x7f]", " ");
                return StandardCharsets.ISO_8859_1.newEncoder().canEncode(line)
                        ? line
                        : new String(line.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
            }
        }
        return value;
    }

    /** Adds a field, frozen or not. */
    final void append(String name, String value) {
        fields.add(name);
        fields.add(value);
    }

    /** Removes the fields of a name whose values start with a prefix, frozen or not. */
    final void remove(String name, String prefix) {
        for (int i = fields.size() - 2; i >= 0; i -= 2) {
            if (fields.get(i).equalsIgnoreCase(name) && fields.get(i + 1).startsWith(prefix)) {
                fields.subList(i, i + 2).clear();
            }
        }
    }

    private void put(@Nullable String name, @Nullable String value, boolean replace) {
        if (name == null || name.isEmpty() || isFrozen() || (value == null && !replace)) {
            return;
        }
        if (name.equalsIgnoreCase(TYPE)) {
            contentType.set(value);
        } else if (name.equalsIgnoreCase(LENGTH)) {
            length = value == null ? -1 : Long.parseLong(value.strip());
        } else {
            if (replace) {
                remove(name, "");
            }
            if (value != null) {
                append(name, value);
            }
        }
    }

    @Override
    public final void setHeader(@Nullable String name, @Nullable String value) {
        put(name, value, true);
    }

    @Override
    public final void addHeader(@Nullable String name, @Nullable String value) {
        put(name, value, false);
    }

    @Override
    public final void setIntHeader(String name, int value) {
        setHeader(name, Integer.toString(value));
    }

    @Override
    public final void addIntHeader(String name, int value) {
        addHeader(name, Integer.toString(value));
    }

    @Override
    public final void setDateHeader(String name, long millis) {
        setHeader(name, Headers.dateValue(Instant.ofEpochMilli(millis)));
    }

    @Override
    public final void addDateHeader(String name, long millis) {
        addHeader(name, Headers.dateValue(Instant.ofEpochMilli(millis)));
    }

    @Override
    public final boolean containsHeader(String name) {
        return getHeader(name) != null;
    }

    @Override
    public final @Nullable String getHeader(String name) {
        for (int i = 0; i < fields.size(); i += 2) {
            if (fields.get(i).equalsIgnoreCase(name)) {
                return fields.get(i + 1);
            }
        }
        return keptApart(name);
    }

    private @Nullable String keptApart(String name) {
        if (name.equalsIgnoreCase(TYPE)) {
            return contentType.header();
        }
        return length >= 0 && name.equalsIgnoreCase(LENGTH) ? Long.toString(length) : null;
    }

    @Override
    public final Collection<String> getHeaders(String name) {
        List<String> values = new ArrayList<>();
        for (int i = 0; i < fields.size(); i += 2) {
            if (fields.get(i).equalsIgnoreCase(name)) {
                values.add(fields.get(i + 1));
            }
        }
        String apart = keptApart(name);
        if (apart != null) {
            values.add(apart);
        }
        return values;
    }

    @Override
    public final Collection<String> getHeaderNames() {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (int i = 0; i < fields.size(); i += 2) {
            names.add(fields.get(i));
        }
        Stream.of(TYPE, LENGTH).filter(this::containsHeader).forEach(names::add);
        return names;
    }

    @Override
    public final void addCookie(Cookie cookie) {
        if (!isFrozen()) {
            append("Set-Cookie", format(cookie));
        }
    }

    final String format(Cookie given) {
        Cookie cookie = new Cookie(given.getName(), given.getValue());
        given.getAttributes().forEach(cookie::setAttribute);
        application.settings.cookieRule.accept(cookie);
        Map<String, String> attributes = new LinkedHashMap<>();
        if (cookie.getMaxAge() >= 0) {
            attributes.put("Max-Age", Integer.toString(cookie.getMaxAge()));
            attributes.put(
                    "Expires",
                    Headers.dateValue(
                            cookie.getMaxAge() == 0
                                    ? Instant.EPOCH
                                    : Instant.now().plusSeconds(cookie.getMaxAge())));
        }
        for (String usual : List.of("Domain", "Path", "Secure", "HttpOnly", "SameSite")) {
            String value = cookie.getAttribute(usual);
            if (value != null) {
                attributes.put(usual, value);
                cookie.setAttribute(usual, null);
            }
        }
        cookie.setMaxAge(-1);
        attributes.putAll(cookie.getAttributes());
        return dev.treadle.http.Cookie.header(
                cookie.getName(), Objects.requireNonNullElse(cookie.getValue(), ""), attributes);
    }

    @Override
    public final void setStatus(int code) {
        if (!isFrozen()) {
            status = code;
        }
    }

    @Override
    public final int getStatus() {
        return status;
    }

    @Override
    public final void setContentType(@Nullable String type) {
        setHeader(TYPE, type);
    }

    @Override
    public final @Nullable String getContentType() {
        return contentType.header();
    }

    @Override
    public final void setCharacterEncoding(@Nullable String name) {
        if (!isFrozen()) {
            contentType.name(name);
        }
    }

    @Override
    public final String getCharacterEncoding() {
        return contentType.encoding(application);
    }

    @Override
    public final void setContentLength(int bytes) {
        setContentLengthLong(bytes);
    }

    @Override
    public final void setContentLengthLong(long bytes) {
        if (!isFrozen()) {
            length = bytes;
        }
    }

    @Override
    public final void setLocale(@Nullable Locale chosen) {
        if (!isFrozen()) {
            locale = chosen;
            Map<Locale, Charset> charsets = application.settings.localeCharsets;
            contentType.suggest(
                    chosen == null
                            ? null
                            : charsets.getOrDefault(chosen, charsets.get(Locale.of(chosen.getLanguage()))));
        }
    }

    @Override
    public final Locale getLocale() {
        return locale == null ? Locale.getDefault() : locale;
    }
}
