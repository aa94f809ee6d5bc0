/** A million requests that wait at once, and what each costs, shown by {@code ./run million}. */
@NullMarked
package dev.treadle.million;

import org.jspecify.annotations.NullMarked;
