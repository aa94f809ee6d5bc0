/** Selector loops and the connections on them. Knows no HTTP. */
@NullMarked
package dev.treadle.internal.net;

import org.jspecify.annotations.NullMarked;
