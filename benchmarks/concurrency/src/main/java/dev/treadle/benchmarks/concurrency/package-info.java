/** Measures the concurrency tools. */
@NullMarked
package dev.treadle.benchmarks.concurrency;

import org.jspecify.annotations.NullMarked;
