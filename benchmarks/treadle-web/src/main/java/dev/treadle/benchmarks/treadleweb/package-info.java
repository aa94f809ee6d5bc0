/** JSON, files, uploads, gzip and metrics on Treadle, at its default settings. */
@NullMarked
package dev.treadle.benchmarks.treadleweb;

import org.jspecify.annotations.NullMarked;
