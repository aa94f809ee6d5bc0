/** A controller that blocks on a slow service, on a pool of platform threads and on virtual threads. */
@NullMarked
package example.httpbin;

import org.jspecify.annotations.NullMarked;
