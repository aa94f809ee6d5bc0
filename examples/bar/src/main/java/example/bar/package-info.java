/** A bar in the declarative style: drinks are poured in three ways, and stored in a transaction. */
@NullMarked
package example.bar;

import org.jspecify.annotations.NullMarked;
