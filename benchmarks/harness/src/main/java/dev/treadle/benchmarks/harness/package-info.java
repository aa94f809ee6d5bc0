/** Starts the servers, loads them in turn and reports the ratios between them. */
@NullMarked
package dev.treadle.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
