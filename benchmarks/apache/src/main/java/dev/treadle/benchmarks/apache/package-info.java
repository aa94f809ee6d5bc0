/** The benchmark calls on Apache HttpClient 5, tuned. */
@NullMarked
package dev.treadle.benchmarks.apache;

import org.jspecify.annotations.NullMarked;
