package dev.treadle.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The one declaration of a key: its name, its type, its line in the reference page, and what it sets.
 *
 * @param byDefault in words, since the value is the builder's own
 */
record Setting<D>(
        String name, String type, String byDefault, String meaning, boolean secret, BiConsumer<D, String> apply) {
    /** How a value is written. The parser's failure ends a sentence about the key. */
    record Type<V>(String name, Function<String, V> parser) {
        static final Type<String> TEXT = new Type<>("text", Values::text);
        static final Type<String> SECRET = new Type<>("secret", text -> text);
        static final Type<Boolean> FLAG = new Type<>("flag", Values::flag);
        static final Type<Integer> COUNT = new Type<>("count", Values::count);
        static final Type<Duration> DURATION = new Type<>("duration", Values::duration);
        static final Type<Long> SIZE = new Type<>("size", Values::size);
        static final Type<Integer> SMALL_SIZE = new Type<>("size", Values::smallSize);
        static final Type<Path> PATH = new Type<>("path", Values::path);
        static final Type<Path> FILE = new Type<>("path", Values::readable);
        static final Type<String[]> LIST = new Type<>("list", Values::list);

        static Type<String> oneOf(String... words) {
            return new Type<>(String.join(", ", words), text -> Values.word(text, words));
        }
    }

    static <D, V> Setting<D> of(String name, Type<V> type, String byDefault, String meaning, BiConsumer<D, V> set) {
        return new Setting<>(
                name,
                type.name,
                byDefault,
                meaning,
                type.equals(Type.SECRET),
                (draft, text) -> set.accept(draft, type.parser.apply(text)));
    }

    /** The same setting, for a draft that holds one of its own kind. */
    <O> Setting<O> within(Function<O, D> part) {
        return new Setting<>(
                name, type, byDefault, meaning, secret, (outer, text) -> apply.accept(part.apply(outer), text));
    }
}
