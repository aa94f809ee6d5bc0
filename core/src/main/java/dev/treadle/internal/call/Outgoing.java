package dev.treadle.internal.call;

import dev.treadle.http.Body;
import dev.treadle.internal.base.HeaderBlock;

/**
 * A request as it goes on the wire.
 *
 * @param server the host and port that it goes to
 * @param authority what Host says, in place of any among the headers
 * @param target the path and query
 */
public record Outgoing(
        String method, boolean secure, String server, String authority, String target, HeaderBlock headers, Body body) {
    /** RFC 9110 §8.6: no length is sent for no content, unless the method expects some. */
    public boolean declares(long length) {
        return length > 0 || (length == 0 && (method.equals("POST") || method.equals("PUT") || method.equals("PATCH")));
    }
}
