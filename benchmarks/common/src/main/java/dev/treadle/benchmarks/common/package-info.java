/** The work behind the benchmark routes, so that servers differ only in how they speak HTTP. */
@NullMarked
package dev.treadle.benchmarks.common;

import org.jspecify.annotations.NullMarked;
