/** The benchmark routes on Treadle, at its default settings. */
@NullMarked
package dev.treadle.benchmarks.treadle;

import org.jspecify.annotations.NullMarked;
