package dev.treadle.breaker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.treadle.client.ClientException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Completion;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import java.io.IOException;
import java.time.Duration;

/** Stops calling a server that keeps failing. A handler that lets the refusal propagate answers 503. */
public record Breaker(CircuitBreaker circuit) implements Filter {
    @Override
    public Response filter(Request request, Handler next) throws Exception {
        if (!circuit.tryAcquirePermission()) {
            throw new LimitExceededException(circuit.getName(), "has an open circuit", Duration.ofSeconds(1));
        }
        long start = System.nanoTime();
        // The hook runs once on every path, and for a streamed reply only when its body has ended.
        request.onComplete(end -> judge(end, System.nanoTime() - start));
        return next.handle(request);
    }

    private void judge(Completion end, long nanos) {
        Throwable failure = end.failure().orElse(null);
        if (failure instanceof ClientException e && e.gatewayStatus() != Status.INTERNAL_SERVER_ERROR) {
            circuit.onError(nanos, NANOSECONDS, e);
        } else if (failure != null) {
            circuit.releasePermission(); // A cancellation, a full queue or a fault of our own says nothing of the
            // server.
        } else if (end.status().orElseThrow().isServerError()) {
            circuit.onError(
                    nanos,
                    NANOSECONDS,
                    new IOException(end.status().orElseThrow().toString()));
        } else {
            circuit.onSuccess(nanos, NANOSECONDS);
        }
    }
}
