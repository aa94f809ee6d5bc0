package dev.treadle.internal.base;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A send on a stream that has ended. It is the usual way out of a handler that only sends, and so no fault. */
public final class StreamClosedException extends IOException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_CAUSES = 16;

    private final transient Object stream;

    public StreamClosedException(Object stream, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.stream = stream;
    }

    /** Whether a failure, wrapped or not, says only that this stream has ended. Another's end is no excuse. */
    public static boolean explains(Throwable failure, Object stream) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof StreamClosedException closed && stream.equals(closed.stream)) {
                return true;
            }
        }
        return false;
    }
}
