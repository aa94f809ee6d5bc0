/** An embedded Servlet 6.1 container. {@link dev.treadle.servlet.ServletContainer} is the place to start. */
@NullMarked
package dev.treadle.servlet;

import org.jspecify.annotations.NullMarked;
