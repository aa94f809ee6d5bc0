/** The resource that each MicroProfile server runs. */
@NullMarked
package dev.treadle.benchmarks.rest;

import org.jspecify.annotations.NullMarked;
