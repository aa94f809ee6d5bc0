package dev.treadle.testing;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.Resources;

/**
 * Fails a test, with the pinning stack, if any virtual thread in the JVM blocks while pinned to its carrier during the
 * test method, however briefly. The waits that come with loading and initialising classes do not count.
 *
 * <p>The method runs on a virtual thread of its own, so it sees only inheritable thread-locals. Under parallel execution
 * its class runs alone, because a pin does not tell which test caused it.
 *
 * <p>On a class it covers every test, in subclasses and {@code @Nested} classes too. The nearest of this and
 * {@link ShouldPin} applies.
 */
@Documented
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(PinExtension.class)
@ResourceLock(Resources.GLOBAL)
public @interface ShouldNotPin {}
