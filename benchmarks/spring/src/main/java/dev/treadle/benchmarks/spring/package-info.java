/** The Spring Boot application that each servlet container runs. */
@NullMarked
package dev.treadle.benchmarks.spring;

import org.jspecify.annotations.NullMarked;
