/** The frames of HTTP/2 (RFC 9113) and their header compression (RFC 7541), for client and server. No I/O. */
@NullMarked
package dev.treadle.internal.codec.http2;

import org.jspecify.annotations.NullMarked;
