package dev.treadle.internal.call;

import dev.treadle.http.Status;
import dev.treadle.internal.base.HeaderBlock;

/**
 * The head of a final reply, or of a 101.
 *
 * @param length the number of bytes that follow, or -1 if that is not known
 */
public record ReplyHead(Status status, HeaderBlock headers, long length) {}
