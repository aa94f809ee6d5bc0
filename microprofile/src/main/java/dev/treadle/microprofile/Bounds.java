package dev.treadle.microprofile;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.config.Configuration;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.spi.AfterDeploymentValidation;
import jakarta.enterprise.inject.spi.Annotated;
import jakarta.enterprise.inject.spi.Extension;
import jakarta.enterprise.inject.spi.ProcessManagedBean;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Makes the limits and pools that annotations name, at start-up, so that a mistake in one stops the start. */
class Bounds implements Extension {
    private final Configuration config;
    private final Map<String, Numbers> declared = new ConcurrentHashMap<>();
    private final Map<String, Limit> limits = new ConcurrentHashMap<>();
    private final Map<String, Execution> pools = new ConcurrentHashMap<>(Map.of(RunOn.VIRTUAL, Execution.virtual()));

    private record Numbers(String name, boolean pool, long concurrency, long queue, long maxWaitMillis) {
        Numbers and(Numbers other) {
            if (pool != other.pool) {
                throw new IllegalArgumentException("'" + name + "' names both a limit and a pool");
            }
            return new Numbers(
                    name,
                    pool,
                    agreed(concurrency, other.concurrency),
                    agreed(queue, other.queue),
                    agreed(maxWaitMillis, other.maxWaitMillis));
        }

        private long agreed(long one, long other) {
            if (one != other && one != Limited.UNSET && other != Limited.UNSET) {
                throw new IllegalArgumentException(
                        "two annotations of '" + name + "' disagree, with " + one + " and " + other);
            }
            return one == Limited.UNSET ? other : one;
        }

        void applyTo(Limit.Builder limit) {
            if (pool) {
                limit.concurrency(Runtime.getRuntime().availableProcessors())
                        .queue(10_000)
                        .maxWait(Duration.ofSeconds(30));
            }
            if (concurrency != Limited.UNSET) {
                limit.concurrency((int) concurrency);
            }
            if (queue != Limited.UNSET) {
                limit.queue((int) queue);
            }
            if (maxWaitMillis != Limited.UNSET) {
                limit.maxWait(Duration.ofMillis(maxWaitMillis));
            }
        }
    }

    Bounds(Configuration config) {
        this.config = config;
    }

    void collect(@Observes ProcessManagedBean<?> event) {
        Class<?> type = event.getBean().getBeanClass();
        if (type != LimitedInterceptor.class && type != RunOnInterceptor.class) {
            declare(event.getAnnotatedBeanClass());
            event.getAnnotatedBeanClass().getMethods().forEach(this::declare);
        }
    }

    private void declare(Annotated element) {
        Limited limit = element.getAnnotation(Limited.class);
        if (limit != null) {
            declare(new Numbers(limit.value(), false, limit.concurrency(), limit.queue(), limit.maxWaitMillis()));
        }
        RunOn pool = element.getAnnotation(RunOn.class);
        if (pool != null && !pool.value().equals(RunOn.VIRTUAL)) {
            declare(new Numbers(pool.value(), true, pool.threads(), pool.queue(), Limited.UNSET));
        }
    }

    private void declare(Numbers numbers) {
        declared.merge(numbers.name, numbers, Numbers::and);
    }

    void make(@Observes AfterDeploymentValidation event) {
        declared.forEach((name, numbers) -> {
            if (numbers.pool) {
                pools.put(name, Execution.pool(config.limit(name, numbers::applyTo)));
            } else {
                limits.put(name, config.limit(name, numbers::applyTo));
            }
        });
    }

    /** An annotation inside a stereotype is first seen here. */
    Limit limit(Limited limit) {
        return limits.computeIfAbsent(
                limit.value(),
                name -> config.limit(
                        name,
                        new Numbers(name, false, limit.concurrency(), limit.queue(), limit.maxWaitMillis())::applyTo));
    }

    Execution pool(RunOn pool) {
        return pools.computeIfAbsent(
                pool.value(),
                name -> Execution.pool(config.limit(
                        name, new Numbers(name, true, pool.threads(), pool.queue(), Limited.UNSET)::applyTo)));
    }
}
