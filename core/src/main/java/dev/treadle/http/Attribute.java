package dev.treadle.http;

/**
 * The key of a value that a filter passes to handlers, with {@link Request#withAttribute}. Keys compare by identity:
 * keep one in a constant.
 */
@SuppressWarnings("UnusedTypeParameter")
public final class Attribute<T> {
    private final String name;

    private Attribute(String name) {
        this.name = name;
    }

    /** The name is only for messages. */
    public static <T> Attribute<T> named(String name) {
        return new Attribute<>(name);
    }

    @Override
    public String toString() {
        return name;
    }
}
