package example.demo;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.concurrent.TaskScope.Joiner;
import dev.treadle.concurrent.TaskScope.Subtask;
import dev.treadle.http.Handler;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Asks for stock faster than the warehouse can answer, and replies with a table. One load runs at a time. */
final class Load implements Handler {
    private record Outcome(Status status, long millis) {}

    private static final int MAX_REQUESTS = 1_000;

    /** Seventy-five a second, where the warehouse serves fifty. */
    private static final Duration GAP = Duration.ofSeconds(1).dividedBy(75);

    private final Handler server;
    private final AtomicBoolean running = new AtomicBoolean();

    Load(Handler server) {
        this.server = server;
    }

    @Override
    public Response handle(Request request) throws InterruptedException {
        int count = request.queryParam("requests", Integer::parseInt).orElse(MAX_REQUESTS);
        if (count < 1 || count > MAX_REQUESTS) {
            throw new HttpException(Status.BAD_REQUEST, "requests must be between 1 and " + MAX_REQUESTS);
        }
        if (!running.compareAndSet(false, true)) {
            throw new HttpException(Status.CONFLICT, "a load is running already");
        }
        try {
            request.markLongLived(); // So a stop cancels it at once.
            return Response.text(table(send(count)));
        } finally {
            running.set(false);
        }
    }

    private List<Outcome> send(int count) throws InterruptedException {
        long start = System.nanoTime();
        try (var scope = TaskScope.open(Joiner.<Outcome>allSuccessfulOrThrow())) {
            for (int i = 0; i < count; i++) {
                Cancellation.current().sleep(GAP.multipliedBy(i).minusNanos(System.nanoTime() - start));
                scope.fork(this::call);
            }
            return scope.join().map(Subtask::get).toList();
        }
    }

    private Outcome call() throws Exception {
        long start = System.nanoTime();
        Status status = server.handle(Request.get("/stock?item=tea")).status();
        return new Outcome(status, (System.nanoTime() - start) / 1_000_000);
    }

    private static String table(List<Outcome> outcomes) {
        StringBuilder table = new StringBuilder("Status  Requests  Mean ms  Slowest ms\n");
        outcomes.stream()
                .collect(groupingBy(outcome -> outcome.status().code(), TreeMap::new, summarizingLong(Outcome::millis)))
                .forEach((status, times) -> table.append(String.format(
                        Locale.ROOT,
                        "%-6d %9d %8.0f %11d\n",
                        status,
                        times.getCount(),
                        times.getAverage(),
                        times.getMax())));
        return table.toString();
    }
}
