/** The life of one request on a server, whatever the HTTP version. */
@NullMarked
package dev.treadle.internal.exchange;

import org.jspecify.annotations.NullMarked;
