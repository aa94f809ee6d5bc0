/** A circuit breaker as a filter of the client, shown at work by {@code ./run client}. */
@NullMarked
package dev.treadle.breaker;

import org.jspecify.annotations.NullMarked;
