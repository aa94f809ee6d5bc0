package dev.treadle.concurrent;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Where a subtask was forked, which its failure carries as a suppressed exception.
 *
 * <p>A stack trace costs as much as five threads. But each lambda expression has a class of its own, so for one that is
 * forked where it is written, the line is looked up once for the life of the JVM.
 */
final class ForkSite extends Throwable {
    private static final long serialVersionUID = 1L;

    private static final Set<String> OWN_CLASSES =
            Set.of(ForkSite.class.getName(), OpenScope.class.getName(), TaskScope.class.getName());

    private static final ClassValue<AtomicReference<@Nullable ForkSite>> KNOWN = new ClassValue<>() {
        @Override
        protected AtomicReference<@Nullable ForkSite> computeValue(Class<?> kind) {
            return new AtomicReference<>();
        }
    };

    private ForkSite() {
        super("the subtask was forked here, or by another fork of the same lambda or class");
    }

    /** The site of the fork that the caller is making, of a task of this class. */
    static ForkSite of(Class<?> kind) {
        ForkSite known = KNOWN.get(kind).get();
        if (known != null) {
            return known;
        }
        ForkSite site = new ForkSite();
        if (kind.isSynthetic() && kind.getNestHost() != TaskScope.class) {
            StackTraceElement[] caller = Arrays.stream(site.getStackTrace())
                    .dropWhile(frame -> OWN_CLASSES.contains(frame.getClassName()))
                    .limit(1)
                    .toArray(StackTraceElement[]::new);
            // A lambda from elsewhere, such as a library's wrapper, stands for the tasks of many places.
            if (caller.length == 1 && kind.getName().startsWith(caller[0].getClassName() + "$$")) {
                site.setStackTrace(caller);
                KNOWN.get(kind).set(site);
            }
        }
        return site;
    }

    void attachTo(Throwable failure) {
        for (Throwable suppressed : failure.getSuppressed()) {
            if (suppressed instanceof ForkSite) {
                return; // An exception that many subtasks throw must not collect a site from each.
            }
        }
        failure.addSuppressed(this);
    }
}
