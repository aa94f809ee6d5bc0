package dev.treadle.json;

import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Status;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A reply is not the JSON that its caller asked for. A handler that lets it propagate answers 502; the message is for the
 * log, and never shown to a client.
 */
public final class JsonReplyException extends IOException implements ErrorReplies.Upstream {
    private static final long serialVersionUID = 1L;

    private final int code;

    JsonReplyException(Status status, String problem, @Nullable Throwable cause) {
        super(problem, cause);
        this.code = status.code();
    }

    /** The status of the reply. */
    public Status status() {
        return Status.of(code);
    }

    @Override
    public Status gatewayStatus() {
        return Status.BAD_GATEWAY;
    }
}
