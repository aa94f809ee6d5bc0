/** Both ends of the gRPC interop cases. The package is grpc-java's, whose server and soak test are private to it. */
package io.grpc.testing.integration;
