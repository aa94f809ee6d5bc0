/** The gRPC service and its caller on Treadle, at its default settings. */
@NullMarked
package dev.treadle.benchmarks.treadlegrpc;

import org.jspecify.annotations.NullMarked;
