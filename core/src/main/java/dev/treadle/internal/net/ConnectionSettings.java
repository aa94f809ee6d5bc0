package dev.treadle.internal.net;

/**
 * What the connections of one server share.
 *
 * @param writeTimeout in nanoseconds
 * @param input bounds the input that has been read and not consumed
 */
public record ConnectionSettings(long writeTimeout, ByteBudget input) {}
