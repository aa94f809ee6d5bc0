package dev.treadle.microprofile;

import jakarta.enterprise.util.Nonbinding;
import jakarta.interceptor.InterceptorBinding;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method, or each of a class's, under a {@link dev.treadle.concurrent.Limit}. Whoever does not fit gets a
 * {@link dev.treadle.concurrent.LimitExceededException}, which is a 503. The permit is taken before any transaction
 * begins. It lasts until a returned stage completes, and for a streamed reply until the request ends.
 *
 * <p>Methods that give one name share one limit. One of them gives the numbers, or {@code treadle.limits.NAME.*} does,
 * which wins.
 */
@Inherited
@InterceptorBinding
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Limited {
    /** Leaves a number to another annotation of that name, the configuration or the default. */
    int UNSET = -1;

    /** The limit's name. */
    @Nonbinding
    String value();

    /** How many run at once. */
    @Nonbinding
    int concurrency() default UNSET;

    /** How many can wait: 1,000 by default. */
    @Nonbinding
    int queue() default UNSET;

    /** The longest wait: 5 s by default. */
    @Nonbinding
    long maxWaitMillis() default UNSET;
}
