/** gRPC services and channels on Treadle's server and client, with no Netty. */
// grpc-api has a module name, but no descriptor.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.treadle.grpc {
    requires transitive dev.treadle;
    requires transitive io.grpc;
    requires static org.jspecify;

    exports dev.treadle.grpc;
}
