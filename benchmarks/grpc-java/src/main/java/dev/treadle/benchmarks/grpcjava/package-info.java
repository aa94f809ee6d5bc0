/** The gRPC service and its caller on grpc-java's Netty transport, tuned. */
@NullMarked
package dev.treadle.benchmarks.grpcjava;

import org.jspecify.annotations.NullMarked;
