/** gRPC over HTTP/2 for stock services and stubs: {@link dev.treadle.grpc.Grpc} is the way in. */
@NullMarked
package dev.treadle.grpc;

import org.jspecify.annotations.NullMarked;
