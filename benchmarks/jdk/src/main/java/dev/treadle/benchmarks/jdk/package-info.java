/** The benchmark calls on the JDK's client, tuned. */
@NullMarked
package dev.treadle.benchmarks.jdk;

import org.jspecify.annotations.NullMarked;
