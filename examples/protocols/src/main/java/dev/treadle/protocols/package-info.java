/** A protocol that is not HTTP on the HTTP port, started by {@code ./run protocols}. */
@NullMarked
package dev.treadle.protocols;

import org.jspecify.annotations.NullMarked;
