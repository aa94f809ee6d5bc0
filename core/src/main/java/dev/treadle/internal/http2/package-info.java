/** The life of one HTTP/2 connection: the codec joined to the network. */
@NullMarked
package dev.treadle.internal.http2;

import org.jspecify.annotations.NullMarked;
