/** Starts the Jakarta REST resource on Helidon MP. */
@NullMarked
package dev.treadle.benchmarks.helidonmp;

import org.jspecify.annotations.NullMarked;
