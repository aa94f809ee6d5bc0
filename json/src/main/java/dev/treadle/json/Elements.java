package dev.treadle.json;

import dev.treadle.http.HttpException;
import java.io.CharConversionException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;

/** The elements of an array or of JSON lines, parsed one at a time as they arrive. */
final class Elements<T> extends Spliterators.AbstractSpliterator<T> {
    private final Source source;
    private final ObjectReader reader;
    private final boolean lines;
    private final int maxBytes;
    private @Nullable JsonParser parser;
    private long index;
    private boolean ended;

    /** The offset in the body by which the current element has to end. */
    private long bound = Long.MAX_VALUE;

    /** How a read of the body failed. Jackson wraps that as it does a fault of the JSON. */
    private @Nullable Exception readFailure;

    private Elements(Source source, ObjectReader reader, boolean lines, int maxBytes) {
        super(Long.MAX_VALUE, ORDERED | NONNULL);
        this.source = source;
        this.reader = reader.without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
        this.lines = lines;
        this.maxBytes = maxBytes;
    }

    static <T> Stream<T> stream(ObjectReader reader, Source source, int maxBytes) throws IOException {
        Elements<T> elements = new Elements<>(source, reader, source.isLines(), maxBytes);
        return StreamSupport.stream(elements, false).onClose(source.body()::close);
    }

    @Override
    public boolean tryAdvance(Consumer<? super T> action) {
        if (ended) {
            return false;
        }
        boolean more = false;
        try {
            T element = next();
            if (element != null) {
                action.accept(element);
                more = true;
            }
            return more;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            if (!more) {
                source.body().close();
            }
        }
    }

    private @Nullable T next() throws IOException {
        try {
            return parse();
        } catch (JacksonException | HttpException e) {
            switch (readFailure) {
                case IOException io -> throw io;
                case RuntimeException unchecked -> throw unchecked;
                case null, default -> throw source.explain(e, "[" + index + "]", parser);
            }
        }
    }

    private @Nullable T parse() throws IOException {
        if (parser == null) {
            parser = reader.createParser(bounded(new Utf8Input(source.body().stream())));
            if (!lines && parser.nextToken() != JsonToken.START_ARRAY) {
                throw source.invalid("the body must be an array", null);
            }
        }
        JsonToken token = parser.nextToken();
        if (token == null || token == JsonToken.END_ARRAY) {
            if (token != null && parser.nextToken() != null) {
                throw source.invalid("the body has more after its array" + Problems.position(parser), null);
            }
            parser.close();
            ended = true;
            return null;
        }
        bound = parser.currentTokenLocation().getByteOffset() + maxBytes;
        T element = reader.readValue(parser);
        checkBound(parser.currentLocation().getByteOffset());
        bound = Long.MAX_VALUE;
        if (element == null) {
            throw source.invalid("field '[" + index + "]' must not be null" + Problems.position(parser), null);
        }
        index++;
        return element;
    }

    private void checkBound(long offset) throws IOException {
        if (offset > bound) {
            throw source.tooLarge("element " + index + " exceeds " + maxBytes + " bytes (maxElementBytes)");
        }
    }

    /** The parser asks for more only when it has used all that it was given. */
    private InputStream bounded(InputStream body) {
        return new FilterInputStream(body) {
            private long given;

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                try {
                    checkBound(given);
                    int count = super.read(into, offset, length);
                    given += Math.max(0, count);
                    return count;
                } catch (IOException | RuntimeException e) {
                    readFailure = e instanceof CharConversionException ? null : e;
                    throw e;
                }
            }
        };
    }
}
