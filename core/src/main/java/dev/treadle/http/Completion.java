package dev.treadle.http;

import java.util.Optional;

/**
 * How an exchange ended.
 *
 * @param status the reply's status; empty if the exchange ended with no reply
 * @param bodyBytes how much of the reply's content was handed to the connection
 * @param failure what the handler threw, or what cut the reply short
 */
public record Completion(Optional<Status> status, long bodyBytes, Optional<Throwable> failure) {}
