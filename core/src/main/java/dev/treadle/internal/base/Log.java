package dev.treadle.internal.base;

import java.util.HashMap;
import java.util.Map;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/**
 * A {@link System.Logger} that starts the logging system only when it is first used, and can bound the rate of a
 * repeated message. Being a logger itself keeps it from being named as the source of each line.
 */
public final class Log implements System.Logger {
    private static final long WINDOW_NANOS = 10_000_000_000L;
    private static final int LINES_PER_WINDOW = 20;
    private static final int MAX_KINDS = 256;
    private static final int MAX_QUOTED = 100;

    private static volatile boolean exiting;

    private final String name;
    private volatile System.@Nullable Logger delegate;

    // Guarded by this.
    private final Map<String, Rate> rates = new HashMap<>();

    private static final class Rate {
        long windowEnd;
        int lines;
        long dropped;
    }

    public Log(String name) {
        this.name = name;
    }

    /** Sends later warnings to standard error, because a shutdown hook of the JDK closes its logging. */
    public static void jvmIsExiting() {
        exiting = true;
    }

    /** A peer's text made safe for a message: quoted, cut short, and with only printable ASCII left as it was. */
    public static String quote(String text) {
        StringBuilder out = new StringBuilder("'");
        for (int i = 0; i < Math.min(text.length(), MAX_QUOTED); i++) {
            char c = text.charAt(i);
            if (c >= ' ' && c < 0x7f && c != '\\' && c != '\'') {
                out.append(c);
            } else {
                out.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
            }
        }
        return out.append(text.length() > MAX_QUOTED ? "'..." : "'").toString();
    }

    /** Logs a fault at a bounded rate. Faults are alike when they have the same class and throw site. */
    public void fault(String message, Throwable thrown) {
        StackTraceElement[] trace = thrown.getStackTrace();
        repeated(Level.ERROR, thrown.getClass().getName() + (trace.length > 0 ? trace[0] : ""), message, thrown);
    }

    /**
     * {@link #fault} for a thread that must not die, even if there is no memory to log with. Its outermost catch passes a constant
     * field, since a literal takes memory when it is first used.
     */
    @SuppressWarnings("EmptyCatch")
    public void survive(String message, Throwable thrown) {
        try {
            fault(message, thrown);
        } catch (Throwable _) {
            // Nothing is left to report it with.
        }
    }

    /** Logs unless {@code kind} has had its share of lines lately. The next line says how many were dropped. */
    public void repeated(Level level, String kind, String message, @Nullable Throwable thrown) {
        if (!isLoggable(level)) {
            return;
        }
        long dropped = admit(kind);
        if (dropped >= 0) {
            log(level, null, dropped == 0 ? message : message + " (" + dropped + " like it not logged)", thrown);
        }
    }

    /** Returns how many lines of this kind were dropped since the last one, or -1 to drop this one too. */
    private synchronized long admit(String kind) {
        long now = Clock.exact();
        if (rates.size() >= MAX_KINDS) {
            rates.values().removeIf(old -> old.windowEnd <= now);
        }
        Rate rate =
                rates.computeIfAbsent(rates.size() < MAX_KINDS || rates.containsKey(kind) ? kind : "", _ -> new Rate());
        if (rate.windowEnd <= now) {
            rate.windowEnd = now + WINDOW_NANOS;
            rate.lines = 0;
        }
        if (rate.lines == LINES_PER_WINDOW) {
            rate.dropped++;
            return -1;
        }
        rate.lines++;
        long dropped = rate.dropped;
        rate.dropped = 0;
        return dropped;
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public boolean isLoggable(Level level) {
        return delegate().isLoggable(level);
    }

    @Override
    @SuppressWarnings("CatchAndPrintStackTrace")
    public void log(Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
        if (exiting && level.getSeverity() >= Level.WARNING.getSeverity()) {
            System.err.println(level + " " + name + ": " + message);
            if (thrown != null) {
                thrown.printStackTrace();
            }
        } else {
            delegate().log(level, bundle, message, thrown);
        }
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle bundle, String format, Object @Nullable ... parameters) {
        if (parameters == null) {
            log(level, bundle, format, (Throwable) null);
        } else {
            delegate().log(level, bundle, format, parameters);
        }
    }

    private System.Logger delegate() {
        System.Logger logger = delegate;
        if (logger == null) {
            logger = System.getLogger(name);
            delegate = logger;
        }
        return logger;
    }
}
