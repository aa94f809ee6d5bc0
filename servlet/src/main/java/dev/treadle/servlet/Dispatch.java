package dev.treadle.servlet;

import jakarta.servlet.DispatcherType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One pass of a request through filters to a servlet, and how the request looks during it. */
final class Dispatch {
    final DispatcherType type;
    final ServletEntry servlet;

    /** What the request's paths show. An include or a dispatch by name leaves them as they were. */
    final Target shown;

    /** Where it goes, unless that is by name. */
    final @Nullable Target target;

    final @Nullable Dispatch parent;

    /** Whether it is to an error page, or comes from one. */
    final boolean inError;

    /** Whether a forward's request was handed to {@code startAsync}, so that other threads go on using its paths. */
    boolean kept;

    /** Made on first use. */
    @Nullable
    Map<String, String[]> parameters;

    private Dispatch(
            DispatcherType type,
            ServletEntry servlet,
            Target shown,
            @Nullable Target target,
            @Nullable Dispatch parent) {
        this.type = type;
        this.servlet = servlet;
        this.shown = shown;
        this.target = target;
        this.parent = parent;
        this.inError = type == DispatcherType.ERROR || (parent != null && parent.inError);
    }

    static Dispatch first(Target target) {
        return new Dispatch(DispatcherType.REQUEST, target.match().servlet(), target, target, null);
    }

    /** The asynchronous dispatch to the same place, with the same parameters. */
    Dispatch again() {
        Target same = new Target(shown.uri(), shown.contextPath(), null, shown.match());
        return type == DispatcherType.ASYNC
                ? this
                : then(DispatcherType.ASYNC, same.match().servlet(), same);
    }

    /** How the request looks when a forward that is {@link #kept} has returned to a dispatch of some type. */
    Dispatch returnedTo(DispatcherType outer) {
        Dispatch returned = new Dispatch(outer, servlet, shown, target, parent);
        returned.kept = true;
        return returned;
    }

    Dispatch then(DispatcherType next, ServletEntry to, @Nullable Target at) {
        return new Dispatch(
                next, to, at == null || next == DispatcherType.INCLUDE ? shown : at.orQuery(shown.query()), at, this);
    }
}
