package dev.treadle.internal.net;

/**
 * What the connections of one server share.
 *
 * @param writeTimeout in nanoseconds
 * @param transit bounds the input that is read and not consumed, and the output that a socket has not taken
 */
public record ConnectionSettings(long writeTimeout, ByteBudget transit) {}
