/**
 * A small tour of Treadle, started by {@code ./run}. It is outside {@code dev.treadle}, so that the live page takes its
 * frames for the application's.
 */
@NullMarked
package example.demo;

import org.jspecify.annotations.NullMarked;
