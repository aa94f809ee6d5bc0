package dev.treadle.internal.codec.http1;

/**
 * Bounds on a message head. Trailers are held to the last two as well.
 *
 * @param maxRequestLineBytes the first line, with its line end
 * @param maxHeadBytes everything up to and including the empty line
 * @param maxHeaderCount the number of fields
 */
public record HeadLimits(int maxRequestLineBytes, int maxHeadBytes, int maxHeaderCount) {}
