package dev.treadle.internal.exchange;

import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Status;

/** A 426, which has to name the protocol: RFC 9110 §15.5.22. */
final class UpgradeRequired extends HttpException {
    private static final long serialVersionUID = 1L;

    private final String protocol;

    UpgradeRequired(String protocol) {
        super(Status.UPGRADE_REQUIRED, "this route speaks only " + protocol);
        this.protocol = protocol;
    }

    @Override
    public Response toResponse() {
        return super.toResponse().withHeader("Upgrade", protocol).withHeader("Connection", "Upgrade");
    }
}
