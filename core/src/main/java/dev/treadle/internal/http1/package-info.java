/** The life of one HTTP/1.1 connection: the codec joined to the network. */
@NullMarked
package dev.treadle.internal.http1;

import org.jspecify.annotations.NullMarked;
