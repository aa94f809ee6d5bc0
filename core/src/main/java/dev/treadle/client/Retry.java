package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * A filter for a client that tries a call again, after a random wait that doubles. It does so only where that cannot
 * repeat an effect: the request is {@linkplain Request#isIdempotent idempotent} or {@linkplain
 * ClientException#isUnprocessed was never processed}, and its body is {@linkplain Body#isRepeatable repeatable}.
 *
 * <p>It honours {@code Retry-After}, and never starts a wait that would outlast the call's timeout or the caller's
 * deadline. The caller then gets the last reply or failure.
 */
public final class Retry implements Filter {
    private final int attempts;
    private final long firstWait;
    private final long maxWait;
    private final Set<Status> statuses;

    private Retry(Builder builder) {
        attempts = builder.attempts;
        firstWait = builder.firstWait;
        maxWait = builder.maxWait;
        statuses = builder.statuses;
    }

    public static Builder builder() {
        return new Builder();
    }

    @Override
    public Response filter(Request request, Handler next) throws Exception {
        boolean repeatable = request.body().isRepeatable();
        long ceiling = firstWait;
        for (int attempt = 1; ; attempt++, ceiling = Math.min(maxWait, Clock.plus(ceiling, ceiling))) {
            boolean last = attempt == attempts || !repeatable;
            long wait = ceiling - ThreadLocalRandom.current().nextLong(ceiling / 2 + 1);
            try {
                Response response = next.handle(request);
                if (last || !request.isIdempotent() || !statuses.contains(response.status())) {
                    return response;
                }
                wait = Math.max(wait, retryAfter(response));
                if (!fits(wait)) {
                    return response;
                }
                response.close();
            } catch (ClientException e) {
                if (last || !e.isTransient() || !(e.isUnprocessed() || request.isIdempotent()) || !fits(wait)) {
                    throw e;
                }
            }
            Cancellation.current().sleep(Duration.ofNanos(wait));
        }
    }

    private boolean fits(long wait) {
        return wait <= maxWait
                && Cancellation.current()
                        .timeLeft()
                        .map(left -> left.toNanos() > wait)
                        .orElse(true);
    }

    /** RFC 9110 §10.2.3. A value that cannot be read asks for nothing. */
    private static long retryAfter(Response response) {
        String value = response.header("Retry-After").orElse("");
        if (value.matches("\\d+")) {
            return value.length() > 9 ? Clock.NEVER : TimeUnit.SECONDS.toNanos(Long.parseLong(value));
        }
        try {
            return TimeUnit.NANOSECONDS.convert(
                    Duration.between(Instant.now(), ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME)));
        } catch (DateTimeException _) {
            return 0;
        }
    }

    /** Not thread-safe. */
    public static final class Builder {
        private int attempts = 3;
        private long firstWait = TimeUnit.MILLISECONDS.toNanos(100);
        private long maxWait = TimeUnit.SECONDS.toNanos(5);
        private Set<Status> statuses = Set.of(
                Status.TOO_MANY_REQUESTS, Status.BAD_GATEWAY, Status.SERVICE_UNAVAILABLE, Status.GATEWAY_TIMEOUT);

        private Builder() {}

        /** How many tries in all: 3 by default. */
        public Builder attempts(int count) {
            attempts = Settings.atLeast("attempts", count, 1);
            return this;
        }

        /** The first wait and the longest: 100 ms and 5 s by default. Each is cut by up to half, at random. */
        public Builder backoff(Duration first, Duration max) {
            if (first.compareTo(max) > 0) {
                throw new IllegalArgumentException("backoff starts at " + first + ", which is above its most, " + max);
            }
            firstWait = Settings.positive("backoff", first);
            maxWait = Settings.positive("backoff", max);
            return this;
        }

        /** The replies to try again after: by default 429, 502, 503 and 504. */
        public Builder statuses(Status... retried) {
            statuses = Set.copyOf(List.of(retried));
            return this;
        }

        public Retry build() {
            return new Retry(this);
        }
    }
}
