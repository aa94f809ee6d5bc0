/** The benchmark routes on Helidon, tuned. */
@NullMarked
package dev.treadle.benchmarks.helidon;

import org.jspecify.annotations.NullMarked;
