/** The server side of Jakarta WebSocket 2.2, over the core's {@link dev.treadle.websocket.WebSocket}. */
@NullMarked
package dev.treadle.servlet.websocket;

import org.jspecify.annotations.NullMarked;
