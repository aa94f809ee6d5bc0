/** The header of the PROXY protocol, versions 1 and 2. No I/O. */
@NullMarked
package dev.treadle.internal.codec.proxy;

import org.jspecify.annotations.NullMarked;
