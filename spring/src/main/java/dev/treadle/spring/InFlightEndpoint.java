package dev.treadle.spring;

import dev.treadle.concurrent.Snapshot;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Actuator's {@code inflight} endpoint: the requests that are running, grouped by what they wait for. */
@Endpoint(id = "inflight")
public final class InFlightEndpoint {
    /** The number of requests, and their threads with the largest group first. */
    public record Report(int requests, List<Group> groups) implements OperationResponseBody {}

    /** Threads that are at the same place. See {@link Snapshot.Group}. */
    public record Group(
            String waitingFor,
            int threads,
            boolean pinned,
            long oldestMillis,
            Map<String, Integer> routes,
            List<String> stack) {}

    InFlightEndpoint() {}

    @ReadOperation
    public Report report() {
        Snapshot snapshot = Snapshot.take();
        return new Report(
                snapshot.requests().size(),
                snapshot.groups().stream().map(InFlightEndpoint::describe).toList());
    }

    private static Group describe(Snapshot.Group group) {
        return new Group(
                group.waitingFor(),
                group.threads(),
                group.pinned(),
                group.oldest().toMillis(),
                group.routes(),
                group.stack().stream().map(String::valueOf).toList());
    }
}
