package dev.treadle.internal.codec.websocket;

/** Which end of a connection this is. A client masks every frame, and a server none: RFC 6455 §5.1. */
public enum Role {
    CLIENT,
    SERVER
}
