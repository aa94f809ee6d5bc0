/** Starts the Jakarta REST resource on Treadle. */
@NullMarked
package dev.treadle.benchmarks.treadlerest;

import org.jspecify.annotations.NullMarked;
