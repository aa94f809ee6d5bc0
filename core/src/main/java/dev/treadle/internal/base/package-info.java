/** What every layer needs: the coarse clock, the log, byte buffers and the raw header block. */
@NullMarked
package dev.treadle.internal.base;

import org.jspecify.annotations.NullMarked;
