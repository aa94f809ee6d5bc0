/** The gRPC service and its caller, so that contenders differ only in their transport. */
@NullMarked
package dev.treadle.benchmarks.grpcservice;

import org.jspecify.annotations.NullMarked;
