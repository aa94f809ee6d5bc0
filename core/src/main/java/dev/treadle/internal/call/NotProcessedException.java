package dev.treadle.internal.call;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The server is known not to have acted on a request, so it can be sent again whatever its method. */
public final class NotProcessedException extends IOException {
    private static final long serialVersionUID = 1L;

    private final boolean routine;

    public NotProcessedException(String message, @Nullable Throwable cause, boolean routine) {
        super(message, cause);
        this.routine = routine;
    }

    /** Whether the connection had answered others, so that the next one is likely to answer some too. */
    public boolean isRoutine() {
        return routine;
    }
}
