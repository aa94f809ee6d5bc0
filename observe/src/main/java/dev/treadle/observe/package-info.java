/** What a running service shows of itself: {@link dev.treadle.observe.Observe} is the way in. */
@NullMarked
package dev.treadle.observe;

import org.jspecify.annotations.NullMarked;
