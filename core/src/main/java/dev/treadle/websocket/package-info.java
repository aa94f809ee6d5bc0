/** WebSocket (RFC 6455) as a blocking loop, returned from an ordinary route. */
@NullMarked
package dev.treadle.websocket;

import org.jspecify.annotations.NullMarked;
