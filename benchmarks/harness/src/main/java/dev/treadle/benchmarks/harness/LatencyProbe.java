package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Times calls made back to back on a few new connections. Unlike wrk, it counts a request that is never answered. */
final class LatencyProbe {
    private LatencyProbe() {}

    /** Infinite if some connection got no reply at all. A request still open at the end counts with its wait so far. */
    static double p99Millis(int port, Call call, int connectionCount, Duration length)
            throws IOException, InterruptedException {
        long end = System.nanoTime() + length.toNanos();
        List<Connection> connections = Stream.generate(() -> new Connection(port))
                .limit(connectionCount)
                .toList();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<List<Long>>> callers = connections.stream()
                    .map(connection -> threads.submit(() -> callUntil(end, connection, call)))
                    .toList();
            try {
                Thread.sleep(length);
            } finally {
                for (Connection connection : connections) {
                    connection.close();
                }
            }
            List<Long> waits = new ArrayList<>();
            for (Future<List<Long>> caller : callers) {
                if (caller.get().isEmpty()) {
                    return Double.POSITIVE_INFINITY;
                }
                waits.addAll(caller.get());
            }
            waits.sort(Long::compare);
            return waits.get((int) Math.ceil(waits.size() * 0.99) - 1) / 1e6;
        } catch (ExecutionException e) {
            throw new IOException("a timed call failed: " + e.getMessage(), e);
        }
    }

    /** The waits in nanoseconds, or none if no reply came. */
    private static List<Long> callUntil(long end, Connection connection, Call call) throws IOException {
        List<Long> waits = new ArrayList<>();
        for (long start = System.nanoTime(); start - end < 0; start = System.nanoTime()) {
            try {
                connection.call(call);
                waits.add(System.nanoTime() - start);
            } catch (IOException e) {
                boolean cutOff = System.nanoTime() - end >= 0 || e instanceof SocketTimeoutException;
                if (!cutOff) {
                    throw e;
                }
                if (!waits.isEmpty()) {
                    waits.add(System.nanoTime() - start);
                }
                break;
            }
        }
        return waits;
    }
}
