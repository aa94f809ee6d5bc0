package dev.treadle.client;

import dev.treadle.http.Filter;
import dev.treadle.http.Version;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a view of a client can change. Times are in nanoseconds.
 *
 * @param version null lets TLS choose
 */
record CallSettings(
        List<Filter> filters,
        long timeout,
        long readTimeout,
        @Nullable Version version,
        int maxRedirects,
        boolean longLived) {
    static Version checkVersion(Version version) {
        if (Objects.requireNonNull(version) == Version.HTTP_1_0) {
            throw new IllegalArgumentException("version is HTTP/1.0, but must be HTTP/1.1 or HTTP/2");
        }
        return version;
    }

    CallSettings withFilters(List<Filter> others) {
        return new CallSettings(List.copyOf(others), timeout, readTimeout, version, maxRedirects, longLived);
    }

    CallSettings withTimeout(long nanos) {
        return new CallSettings(filters, nanos, readTimeout, version, maxRedirects, longLived);
    }

    CallSettings withReadTimeout(long nanos) {
        return new CallSettings(filters, timeout, nanos, version, maxRedirects, longLived);
    }

    CallSettings withVersion(Version only) {
        return new CallSettings(filters, timeout, readTimeout, checkVersion(only), maxRedirects, longLived);
    }

    CallSettings withMaxRedirects(int count) {
        return new CallSettings(filters, timeout, readTimeout, version, count, longLived);
    }

    CallSettings asLongLived() {
        return new CallSettings(filters, timeout, readTimeout, version, maxRedirects, true);
    }
}
