package dev.treadle.servlet;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import jakarta.servlet.ServletRequest;

/** Leads from a servlet to Treadle's own API. */
public final class Bridge {
    private Bridge() {}

    /**
     * The Treadle request under a servlet request, through any wrappers.
     *
     * @throws IllegalArgumentException if the request is another container's
     */
    public static Request request(ServletRequest request) {
        return Visit.of(request).received;
    }

    /**
     * Answers with a Treadle reply, such as a WebSocket's, once the filters have returned. It gets the headers of the servlet
     * response that it does not have itself. Until then the servlet response is committed, and shows {@code shownStatus}.
     *
     * @throws IllegalStateException if the response is committed
     */
    public static void reply(ServletRequest request, Response reply, int shownStatus) {
        Visit.of(request).response.replaceWith(reply, shownStatus);
    }
}
