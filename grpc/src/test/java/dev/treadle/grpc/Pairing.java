package dev.treadle.grpc;

/** Who is on each side of a call. The peer is grpc-java's own transport. */
enum Pairing {
    OURS,
    PEER_CLIENT,
    PEER_SERVER
}
