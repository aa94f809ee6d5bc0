/** Three kinds of work, each on a pool of platform threads, with futures, and on virtual threads. */
@NullMarked
package example.styles;

import org.jspecify.annotations.NullMarked;
