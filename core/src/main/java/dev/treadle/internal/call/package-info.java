/** One attempt at a client's call, and the rules of it that hold in any HTTP version. */
@NullMarked
package dev.treadle.internal.call;

import org.jspecify.annotations.NullMarked;
