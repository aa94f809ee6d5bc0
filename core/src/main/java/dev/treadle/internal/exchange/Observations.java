package dev.treadle.internal.exchange;

import dev.treadle.http.Completion;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.internal.base.Log;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a server's observers have begun for one exchange. No failure of theirs reaches the request. */
final class Observations {
    private static final Log LOG = new Log("dev.treadle.server");

    private final long start = System.nanoTime();
    private final Observer.@Nullable Observation[] begun;

    Observations(List<Observer> observers, Request request) {
        begun = new Observer.Observation[observers.size()];
        for (int i = 0; i < begun.length; i++) {
            try {
                begun[i] = observers.get(i).begin(request);
            } catch (Throwable e) {
                LOG.fault("an observer failed", e);
            }
        }
    }

    void end(Request request, Completion completion, Reply reply) {
        Observer.Outcome outcome = new Observer.Outcome(
                request,
                completion,
                reply.sentHeaders(),
                reply.sentTrailers(),
                Duration.ofNanos(System.nanoTime() - start));
        for (int i = begun.length - 1; i >= 0; i--) {
            try {
                Observer.Observation observation = begun[i];
                if (observation != null) {
                    observation.end(outcome);
                }
            } catch (Throwable e) {
                LOG.fault("an observer failed", e);
            }
        }
    }
}
