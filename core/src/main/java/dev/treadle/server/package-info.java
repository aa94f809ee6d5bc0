/** Starts and stops servers. */
@NullMarked
package dev.treadle.server;

import org.jspecify.annotations.NullMarked;
