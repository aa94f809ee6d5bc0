/** A spell checker that calls a dictionary service for each word, written in four ways. */
@NullMarked
package example.spellcheck;

import org.jspecify.annotations.NullMarked;
