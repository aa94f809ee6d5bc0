/** JUnit extensions that run a server for a test, and that check whether a test pins a virtual thread. */
@NullMarked
package dev.treadle.testing;

import org.jspecify.annotations.NullMarked;
