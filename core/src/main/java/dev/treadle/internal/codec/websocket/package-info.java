/** WebSocket frames (RFC 6455) and their compression (RFC 7692), for both roles, with no I/O, thread or clock. */
@NullMarked
package dev.treadle.internal.codec.websocket;

import org.jspecify.annotations.NullMarked;
