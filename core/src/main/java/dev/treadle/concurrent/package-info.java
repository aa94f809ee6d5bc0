/** Keeps concurrent work in bounds. Knows no HTTP. */
@NullMarked
package dev.treadle.concurrent;

import org.jspecify.annotations.NullMarked;
