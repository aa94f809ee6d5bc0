/** Keys, trust and their reloading, turned into configured engines. Moves no bytes and knows no HTTP. */
@NullMarked
package dev.treadle.tls;

import org.jspecify.annotations.NullMarked;
