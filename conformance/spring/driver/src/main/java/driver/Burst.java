package driver;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Requests that leave together, each on a connection of its own. */
final class Burst {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    /** {@code result} is the status, or the failure. */
    record Outcome(String result, Reply reply, Duration took) {}

    private Burst() {}

    static List<Outcome> send(int port, int count, IntFunction<Request> request) throws IOException {
        var wires = new ArrayList<Wire>();
        var outcomes = new ArrayList<Future<Outcome>>();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            while (wires.size() < count) wires.add(new Wire(port, PATIENCE));
            for (Wire wire : wires) {
                Request next = request.apply(outcomes.size());
                outcomes.add(threads.submit(() -> exchange(wire, next)));
            }
        }
        return outcomes.stream().map(Future::resultNow).toList();
    }

    static Map<String, Long> tally(List<Outcome> outcomes) {
        return outcomes.stream().collect(Collectors.groupingBy(Outcome::result, TreeMap::new, Collectors.counting()));
    }

    private static Outcome exchange(Wire wire, Request request) {
        long start = System.nanoTime();
        var reply = new Reply();
        String result;
        try (wire) {
            reply = wire.exchange(request);
            result = reply.cutOff ? "cut off" : Integer.toString(reply.status);
        } catch (IOException e) {
            result = e.toString();
        }
        return new Outcome(result, reply, Duration.ofNanos(System.nanoTime() - start));
    }
}
