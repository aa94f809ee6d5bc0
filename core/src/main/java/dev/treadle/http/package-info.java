/** Requests, responses, handlers, filters and routing: what application code is written against. */
@NullMarked
package dev.treadle.http;

import org.jspecify.annotations.NullMarked;
