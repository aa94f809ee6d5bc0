/** A small tour of Treadle, started by {@code ./run}. */
@NullMarked
package dev.treadle.demo;

import org.jspecify.annotations.NullMarked;
