/** The benchmark routes on bare Netty, tuned. */
@NullMarked
package dev.treadle.benchmarks.netty;

import org.jspecify.annotations.NullMarked;
