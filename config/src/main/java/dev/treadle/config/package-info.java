/** Servers, clients and limits from configuration: {@link dev.treadle.config.Configuration} is the way in. */
@NullMarked
package dev.treadle.config;

import org.jspecify.annotations.NullMarked;
