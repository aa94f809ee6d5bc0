/** Server-sent events (WHATWG HTML §9.2), returned from an ordinary route. */
@NullMarked
package dev.treadle.sse;

import org.jspecify.annotations.NullMarked;
