package dev.treadle.observe;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Liveness and readiness. A reply names each check and says up or down, and no more, since anyone can ask. */
final class Health {
    static final Set<String> BUILT_IN = Set.of("carriers", "server");

    private static final System.Logger LOG = System.getLogger("dev.treadle.observe");
    private static final ThreadFactory THREADS = Thread.ofPlatform()
            .daemon()
            .name("treadle-health")
            .inheritInheritableThreadLocals(false)
            .factory();

    private final List<Probe> liveness;
    private final List<Probe> readiness;
    private final Duration timeout;
    private final Duration freezeTimeout;
    private volatile @Nullable Server server;

    /** One call of a check. Its time runs from its own start, so those who ask about one that hangs do not wait again. */
    private record Run(CompletableFuture<Boolean> result, Cancellation cancellation, long startedAt) {
        static Run of(HealthCheck check) {
            Run run = new Run(new CompletableFuture<>(), new Cancellation(), System.nanoTime());
            THREADS.newThread(() -> {
                        try {
                            run.result.complete(run.cancellation.call(check::isUp));
                        } catch (Throwable e) {
                            run.result.completeExceptionally(e);
                        }
                    })
                    .start();
            return run;
        }
    }

    /** Callers share a run, so however often they ask, a check that hangs holds one thread. */
    private static final class Probe {
        final String name;
        final HealthCheck check;

        // Guarded by this.
        private @Nullable Run running;
        private boolean wasUp = true;

        Probe(Map.Entry<String, HealthCheck> named) {
            name = named.getKey();
            check = named.getValue();
        }

        synchronized Run start() {
            if (running == null || running.result.isDone()) {
                running = Run.of(check);
            }
            return running;
        }

        /** Only a change is logged. */
        boolean note(boolean up, String how, @Nullable Throwable cause) {
            boolean changed;
            synchronized (this) {
                changed = up != wasUp;
                wasUp = up;
            }
            if (changed) {
                LOG.log(up ? Level.INFO : Level.WARNING, "health check '" + name + "' " + how, cause);
            }
            return up;
        }
    }

    Health(
            Map<String, HealthCheck> liveness,
            Map<String, HealthCheck> readiness,
            Duration timeout,
            Duration freezeTimeout) {
        this.liveness = liveness.entrySet().stream().map(Probe::new).toList();
        this.readiness = readiness.entrySet().stream().map(Probe::new).toList();
        this.timeout = timeout;
        this.freezeTimeout = freezeTimeout;
    }

    void watch(Server started) {
        server = started;
    }

    boolean isServing() {
        Server watched = server;
        return watched != null && watched.isReady();
    }

    Response answer(boolean live, boolean ready) throws InterruptedException {
        Map<String, Boolean> results = new LinkedHashMap<>();
        Map<Probe, Run> runs = new LinkedHashMap<>();
        if (live) {
            results.put("carriers", Watchdog.stalledFor().compareTo(freezeTimeout) < 0);
            liveness.forEach(probe -> runs.put(probe, probe.start()));
        }
        if (ready) {
            results.put("server", isServing());
            if (isServing()) {
                readiness.forEach(probe -> runs.put(probe, probe.start()));
            }
        }
        for (Map.Entry<Probe, Run> run : runs.entrySet()) {
            results.put(run.getKey().name, await(run.getKey(), run.getValue()));
        }
        Map<String, String> checks = new LinkedHashMap<>();
        results.forEach((name, up) -> checks.put(name, word(up)));
        boolean up = !results.containsValue(false);
        return JsonText.reply(JsonText.object("status", word(up), "checks", checks))
                .withStatus(up ? Status.OK : Status.SERVICE_UNAVAILABLE);
    }

    private boolean await(Probe probe, Run run) throws InterruptedException {
        try {
            boolean up = run.result.get(timeout.toNanos() - (System.nanoTime() - run.startedAt), TimeUnit.NANOSECONDS);
            return probe.note(up, up ? "is up again" : "is down", null);
        } catch (ExecutionException e) {
            return probe.note(false, "failed", e.getCause());
        } catch (TimeoutException _) {
            run.cancellation.cancel(Cancellation.Reason.DEADLINE);
            return probe.note(false, "has no answer after " + timeout.toMillis() + " ms (checkTimeout)", null);
        }
    }

    private static String word(boolean up) {
        return up ? "UP" : "DOWN";
    }
}
