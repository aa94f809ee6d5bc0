/** A blocking HTTP client on the server's loops and codecs, with a bounded pool for each host. */
@NullMarked
package dev.treadle.client;

import org.jspecify.annotations.NullMarked;
