package dev.treadle.http;

/** Turns an exception into a reply. See {@link Router.Builder#exception}. */
@FunctionalInterface
public interface ExceptionMapper<E extends Throwable> {
    Response map(Request request, E exception) throws Exception;
}
