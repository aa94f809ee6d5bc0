/** HTTP/1.1 syntax (RFC 9112): bytes in, values out. No socket, thread or clock. */
@NullMarked
package dev.treadle.internal.codec.http1;

import org.jspecify.annotations.NullMarked;
