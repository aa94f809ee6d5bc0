package dev.treadle.microprofile;

import jakarta.enterprise.util.Nonbinding;
import jakarta.interceptor.InterceptorBinding;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method, or each of a class's, on a bounded pool of platform threads, for work that computes or calls
 * native code. The caller waits. The method keeps the request scope, but not its caller's transaction.
 *
 * <p>Methods that give one name share one pool. One of them gives the numbers, or {@code treadle.limits.NAME.*} does,
 * which wins. Whoever does not fit gets a {@link dev.treadle.concurrent.LimitExceededException}, which is a 503.
 */
@Inherited
@InterceptorBinding
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface RunOn {
    /** In place of a pool's name: a virtual thread, for one method of a class that runs on a pool. */
    String VIRTUAL = "virtual";

    /** The pool's name. */
    @Nonbinding
    String value();

    /** The pool's size: the number of processors by default. */
    @Nonbinding
    int threads() default Limited.UNSET;

    /** How many can wait for a thread, each for up to 30 s: 10,000 by default. */
    @Nonbinding
    int queue() default Limited.UNSET;
}
