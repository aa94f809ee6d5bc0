package dev.treadle.internal.codec.http2;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The static table and one direction's dynamic table, in their shared index space (RFC 7541 §2.3). */
final class FieldTable {
    static final int DEFAULT_CAPACITY = 4096;

    /** RFC 7541 Appendix A, from index 1. */
    private static final String ENTRIES = """
            :authority :method=GET :method=POST :path=/ :path=/index.html :scheme=http :scheme=https :status=200 \
            :status=204 :status=206 :status=304 :status=400 :status=404 :status=500 accept-charset \
            accept-encoding=gzip,_deflate accept-language accept-ranges accept access-control-allow-origin age allow \
            authorization cache-control content-disposition content-encoding content-language content-length \
            content-location content-range content-type cookie date etag expect expires from host if-match \
            if-modified-since if-none-match if-range if-unmodified-since last-modified link location max-forwards \
            proxy-authenticate proxy-authorization range referer refresh retry-after server set-cookie \
            strict-transport-security transfer-encoding user-agent vary via www-authenticate""";

    private static final Field[] STATIC = Arrays.stream(ENTRIES.split(" "))
            .map(entry -> (entry.replace('_', ' ') + "=").split("=", -1))
            .map(parts -> Field.of(parts[0], parts[1]))
            .toArray(Field[]::new);

    static final int LAST_STATIC = STATIC.length;

    // A ring whose length is a power of two. The newest entry is the one before next.
    private @Nullable Field[] ring = new Field[8];
    private int next;
    private int count;
    private int size;
    private int capacity = DEFAULT_CAPACITY;

    static Field staticField(int index) {
        return STATIC[index - 1];
    }

    int lastIndex() {
        return LAST_STATIC + count;
    }

    int capacity() {
        return capacity;
    }

    /** The index is from 1 to {@link #lastIndex}. */
    Field get(int index) {
        return index <= LAST_STATIC
                ? STATIC[index - 1]
                : Objects.requireNonNull(ring[(next - index + LAST_STATIC) & (ring.length - 1)]);
    }

    void add(Field field) {
        evictTo(capacity - field.size());
        if (field.size() > capacity) {
            return; // RFC 7541 §4.4
        }
        if (count == ring.length) {
            @Nullable Field[] larger = new Field[2 * count];
            for (int i = 0; i < count; i++) {
                larger[i] = ring[(next + i) & (count - 1)];
            }
            ring = larger;
            next = count;
        }
        ring[next++ & (ring.length - 1)] = field;
        count++;
        size += field.size();
    }

    void resize(int newCapacity) {
        capacity = newCapacity;
        evictTo(capacity);
    }

    private void evictTo(int most) {
        while (count > 0 && size > most) {
            size -= get(lastIndex()).size();
            ring[(next - count--) & (ring.length - 1)] = null;
        }
    }
}
