package dev.treadle.http;

import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.HttpDate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Header or trailer fields, in order. Immutable. Names match in any letter case.
 *
 * <p>A value is Latin-1 text with no control character but tab. Anything else, a line break above all, is refused with
 * an {@link IllegalArgumentException} when it is set, so no value can add a field.
 */
public final class Headers {
    public static final Headers EMPTY = new Headers(HeaderBlock.EMPTY);

    private static final Set<String> SECRET = Set.of("authorization", "proxy-authorization", "cookie", "set-cookie");

    private final HeaderBlock block;

    private Headers(HeaderBlock block) {
        this.block = block;
    }

    /** Fields from alternating names and values. */
    public static Headers of(String... namesAndValues) {
        if (namesAndValues.length % 2 != 0) {
            throw new IllegalArgumentException("the last header name has no value");
        }
        Builder builder = builder();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            builder.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        return builder.build();
    }

    public static Builder builder() {
        return new Builder();
    }

    /**
     * Fields that a codec has checked.
     *
     * @hidden
     */
    public static Headers wrap(HeaderBlock block) {
        return new Headers(block);
    }

    /**
     * The fields as bytes.
     *
     * @hidden
     */
    public HeaderBlock block() {
        return block;
    }

    /** The number of fields, repeats included. */
    public int size() {
        return block.size();
    }

    public boolean isEmpty() {
        return block.size() == 0;
    }

    public boolean contains(String name) {
        return block.find(name, 0) >= 0;
    }

    /** Whether a comma-separated field such as {@code Vary} lists a token, in any letter case. */
    public boolean lists(String name, String token) {
        return block.lists(name, token);
    }

    public Optional<String> first(String name) {
        return Optional.ofNullable(block.first(name));
    }

    /** The first value of a field as a date, in any of HTTP's three forms. Empty if it is not one. */
    public Optional<Instant> date(String name) {
        return HttpDate.parse(first(name).orElse("")).stream()
                .mapToObj(Instant::ofEpochSecond)
                .findFirst();
    }

    /** A time as the value of a field: RFC 9110 §5.6.7. */
    public static String dateValue(Instant time) {
        return HttpDate.format(time.getEpochSecond());
    }

    /** The value of each field with this name. Commas do not split a value. */
    public List<String> all(String name) {
        List<String> values = new ArrayList<>();
        for (int field = block.find(name, 0); field >= 0; field = block.find(name, field + 1)) {
            values.add(block.value(field));
        }
        return Collections.unmodifiableList(values);
    }

    /** Visits each field in order, with its name as it was written. */
    public void forEach(BiConsumer<String, String> action) {
        for (int field = 0; field < block.size(); field++) {
            action.accept(block.name(field), block.value(field));
        }
    }

    /** A new map from lower-case name to values. */
    public Map<String, List<String>> toMap() {
        Map<String, List<String>> map = new LinkedHashMap<>();
        forEach((name, value) -> map.computeIfAbsent(name.toLowerCase(Locale.ROOT), _ -> new ArrayList<>())
                .add(value));
        return map;
    }

    /** These fields, with one in place of all that have its name. */
    public Headers with(String name, String value) {
        return new Headers(copy(name).add(name, value).build());
    }

    /** These fields and one more. To add many, a {@link #builder} copies less. */
    public Headers withAdded(String name, String value) {
        return new Headers(copy(null).add(name, value).build());
    }

    public Headers without(String name) {
        return contains(name) ? new Headers(copy(name).build()) : this;
    }

    private HeaderBlock.Builder copy(@Nullable String except) {
        return new HeaderBlock.Builder().addAll(block, except);
    }

    /** Equal when each name has the same values in the same order. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Headers that && toMap().equals(that.toMap());
    }

    @Override
    public int hashCode() {
        return toMap().hashCode();
    }

    /** The fields, with credentials and cookies hidden, since this text tends to end up in logs. */
    @Override
    public String toString() {
        Map<String, List<String>> map = toMap();
        map.replaceAll((name, values) -> SECRET.contains(name) ? List.of("(hidden)") : values);
        return map.toString();
    }

    /** Collects fields in order. */
    public static final class Builder {
        private final HeaderBlock.Builder fields = new HeaderBlock.Builder();

        private Builder() {}

        public Builder add(String name, String value) {
            fields.add(name, value);
            return this;
        }

        public Builder addAll(Headers headers) {
            fields.addAll(headers.block, null);
            return this;
        }

        public Headers build() {
            return new Headers(fields.build());
        }
    }
}
