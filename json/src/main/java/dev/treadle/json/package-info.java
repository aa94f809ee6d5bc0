/** Records in and out of requests and replies: {@link dev.treadle.json.Json} is the way in. */
@NullMarked
package dev.treadle.json;

import org.jspecify.annotations.NullMarked;
