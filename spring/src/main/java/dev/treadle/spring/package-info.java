/** Treadle as the web server of a Spring Boot application. */
@NullMarked
package dev.treadle.spring;

import org.jspecify.annotations.NullMarked;
