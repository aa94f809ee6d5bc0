package dev.treadle.http;

import java.io.IOException;
import java.io.OutputStream;

/**
 * One request and its reply, in push style: for code that chooses its reply in mid-call and cannot return it, such as a
 * servlet or an RPC method. A route reaches it through {@link Response#deferred}.
 *
 * <p>Any thread may use it until the {@link Responder} returns. After that every write fails, so a late one can never
 * land in the reply to another request.
 */
public interface Exchange {
    /** Drives an exchange, on the request's thread. */
    @FunctionalInterface
    interface Responder {
        /**
         * Returning ends the reply, and throwing aborts it. If none of it has left yet, the client gets an error reply
         * instead; before a reply is started, that comes from the route's exception mappers.
         */
        void respond(Exchange exchange) throws Exception;
    }

    /** The request, as the route saw it. */
    Request request();

    /** Sends an interim reply such as 103 Early Hints, unless the client speaks HTTP/1.0. */
    void inform(Status status, Headers headers) throws IOException;

    /**
     * Sends a whole reply. A deferred one takes the exchange over, and has run when this returns.
     *
     * @throws IllegalStateException if a reply was started already
     */
    void send(Response response) throws IOException;

    /**
     * Fixes the head of the reply and returns the stream for its content, which behaves as {@link Body.Writer}
     * describes. The head leaves with the first flush. A {@code Content-Length} among the headers is enforced. For
     * HEAD, 204 and 304, what is written is dropped, and a flush or the first mebibyte ends the reply. Later writes
     * then throw, which stops an endless writer; let that propagate, and it is not logged.
     *
     * @throws IllegalStateException if a reply was started already
     */
    OutputStream start(Status status, Headers headers) throws IOException;

    /** Ends a started reply now, with trailers if it has no fixed length. The responder can go on working. */
    void end(Headers trailers) throws IOException;

    /**
     * Accepts a request to go on in another protocol: with a 101 in HTTP/1.1, and a 200 in HTTP/2. The exchange becomes
     * {@linkplain Request#markLongLived long-lived}, and the tunnel ends when the responder returns.
     *
     * @throws HttpException with 426 if the request does not {@linkplain Request#offersUpgrade offer} the protocol
     * @throws IllegalStateException if a reply was started already
     */
    Tunnel upgrade(String protocol, Headers headers) throws IOException;

    /** {@link Tunnel#hold} for a protocol that assembles messages from the request's body. It lasts until the responder returns. */
    boolean hold(long bytes);

    /**
     * The reply that the route gives for a failure, by its exception mappers or by default. The failure is logged if it is
     * a fault, and completion hooks see it. It is for a protocol that can still report an error after its reply has begun.
     */
    Response errorReply(Throwable failure);

    /** Cuts an unfinished reply or its tunnel short, from any thread, without waiting. A write that is waiting fails. */
    void abort();

    /** Whether {@link #send}, {@link #start} or {@link #upgrade} has been called. */
    boolean isStarted();
}
