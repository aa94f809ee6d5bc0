package dev.treadle.servlet;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The client can no longer be answered. Frameworks know this class by its name, and do not log it as a fault. */
final class ClientAbortException extends IOException {
    private static final long serialVersionUID = 1L;

    ClientAbortException(@Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
