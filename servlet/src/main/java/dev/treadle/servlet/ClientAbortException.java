package dev.treadle.servlet;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The client can no longer be answered. Frameworks know this class by its name, and do not log it as a fault. */
final class ClientAbortException extends IOException {
    private static final long serialVersionUID = 1L;

    private static final int MAX_CAUSES = 16;

    ClientAbortException(String message) {
        super(message);
    }

    /** Each call that fails needs one of its own, or {@code try} would have it suppress itself when it closes the stream. */
    ClientAbortException(Throwable cause) {
        super(cause.getMessage(), cause);
    }

    /** The one that a failure is, or was caused by. */
    static @Nullable ClientAbortException in(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof ClientAbortException abort) {
                return abort;
            }
        }
        return null;
    }
}
