package dev.treadle.json;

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
import tools.jackson.databind.json.JsonMapper;

/** The elements of an array or of JSON lines, parsed one at a time as they arrive. */
final class Elements<T> extends Spliterators.AbstractSpliterator<T> {
    /** The parser reads ahead by up to this much, which is not held against an element. */
    private static final int READ_BYTES = 8 * 1024;

    private final Source source;
    private final ObjectReader reader;
    private final boolean lines;
    private final int maxBytes;
    private @Nullable JsonParser parser;
    private long index;
    private long bytesOfElement;
    private boolean ended;

    private Elements(Source source, ObjectReader reader, boolean lines, int maxBytes) {
        super(Long.MAX_VALUE, ORDERED | NONNULL);
        this.source = source;
        this.reader = reader;
        this.lines = lines;
        this.maxBytes = maxBytes;
    }

    static <T> Stream<T> stream(JsonMapper mapper, Source source, Class<T> type, int maxBytes) throws IOException {
        ObjectReader reader = mapper.readerFor(type).without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
        Elements<T> elements = new Elements<>(source, reader, source.isLines(), maxBytes);
        return StreamSupport.stream(elements, false).onClose(source.body()::close);
    }

    @Override
    public boolean tryAdvance(Consumer<? super T> action) {
        T element;
        try {
            element = ended ? null : next();
        } catch (JacksonException e) {
            throw fail(source.explain(e, "[" + index + "]"));
        } catch (IOException e) {
            throw fail(e);
        }
        ended = element == null;
        if (element != null) {
            action.accept(element);
        }
        return !ended;
    }

    private UncheckedIOException fail(IOException cause) {
        source.body().close();
        return new UncheckedIOException(cause);
    }

    private @Nullable T next() throws IOException {
        bytesOfElement = 0;
        if (parser == null) {
            parser = reader.createParser(bounded(source.body().stream()));
            if (!lines && parser.nextToken() != JsonToken.START_ARRAY) {
                throw source.invalid("the body must be an array", null);
            }
        }
        JsonToken token = parser.nextToken();
        if (token == null || token == JsonToken.END_ARRAY) {
            if (token != null && parser.nextToken() != null) {
                throw source.invalid("the body has more after its array", null);
            }
            parser.close();
            return null;
        }
        T element = reader.readValue(parser);
        if (element == null) {
            throw source.invalid("element " + index + " must not be null", null);
        }
        index++;
        return element;
    }

    private InputStream bounded(InputStream in) {
        return new FilterInputStream(in) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                if (bytesOfElement > maxBytes) {
                    throw source.tooLarge("element " + index + " exceeds " + maxBytes + " bytes (maxElementBytes)");
                }
                int count = super.read(into, offset, Math.min(length, READ_BYTES));
                bytesOfElement += Math.max(0, count);
                return count;
            }
        };
    }
}
