package dev.treadle.internal.exchange;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.net.Connection;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A request whose head was not accepted. No handler sees it, but it has an id and is observed like any other. */
public final class RefusedRequest extends Arrival {
    private static final String UNKNOWN = "-";

    private final Version version;
    private final Status status;
    private final String detail;
    private @Nullable IOException unsent;

    /** {@code detail} has any text of the peer's quoted already. */
    public RefusedRequest(
            Service service, Connection connection, Reply reply, Version version, Status status, String detail) {
        super(service, connection, reply);
        this.version = version;
        this.status = status;
        this.detail = detail;
    }

    /** Sends the refusal and logs it. {@code method} is whatever could be read of it. */
    public void refuse(String method) throws IOException {
        String known = Ascii.isToken(method) ? method : UNKNOWN;
        arrive(Request.received(known, UNKNOWN, UNKNOWN, HeaderBlock.EMPTY, Body.empty(), this));
        if (unsent != null) {
            throw unsent;
        }
    }

    @Override
    void answer() {
        Response problem = Response.problem(status, detail);
        try {
            reply.send(
                    rewritten(status == Status.SERVICE_UNAVAILABLE ? problem.withHeader("Retry-After", "1") : problem),
                    _ -> {});
        } catch (IOException e) {
            unsent = e;
        } finally {
            complete(status, reply.bodyBytes(), unsent);
        }
        Refusals.log(this, status, detail);
    }

    @Override
    public Version version() {
        return version;
    }
}
