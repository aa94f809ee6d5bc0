package dev.treadle.http;

/** Answers a request. It runs on a virtual thread of its own, and may block. */
@FunctionalInterface
public interface Handler {
    /**
     * Returns the reply. An {@link HttpException} becomes the reply it describes. Anything else that is thrown is
     * logged, and becomes a 500 that says nothing about it.
     */
    Response handle(Request request) throws Exception;
}
