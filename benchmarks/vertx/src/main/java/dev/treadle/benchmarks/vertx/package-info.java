/** The benchmark routes on Vert.x, tuned. */
@NullMarked
package dev.treadle.benchmarks.vertx;

import org.jspecify.annotations.NullMarked;
