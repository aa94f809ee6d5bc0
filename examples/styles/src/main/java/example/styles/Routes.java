package example.styles;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** {@code /{style}/{work}}. A call stands for a database or a service that answers in 100 ms. */
final class Routes {
    static final List<String> STYLES = List.of("pool", "reactive", "virtual");
    static final int POOL_THREADS = 200;

    private static final int CALL_MILLIS = 100;
    private static final int FAN_OUT = 10;

    private Routes() {}

    static Router create() {
        RouteOptions pool = RouteOptions.on(Execution.pool("pool", POOL_THREADS));
        Executor cores = Executors.newWorkStealingPool(); // The common pool leaves one core out.
        return Router.builder()
                .get("/pool/wait", pool.around(_ -> reply(call())))
                .get("/pool/compute", pool.around(_ -> reply(compute())))
                .get("/pool/fan-out", pool.around(_ -> reply(callInTurn())))
                .get("/reactive/wait", Handler.async(_ -> callLater().thenApply(Routes::reply)))
                .get(
                        "/reactive/compute",
                        Handler.async(_ -> CompletableFuture.supplyAsync(Routes::compute, cores)
                                .thenApply(Routes::reply)))
                .get("/reactive/fan-out", Handler.async(_ -> callAllLater().thenApply(Routes::reply)))
                .get("/virtual/wait", _ -> reply(call()))
                .get("/virtual/compute", _ -> reply(compute()))
                .get("/virtual/fan-out", _ -> reply(callAll()))
                .build();
    }

    private static int call() throws InterruptedException {
        Thread.sleep(CALL_MILLIS);
        return 1;
    }

    private static CompletableFuture<Integer> callLater() {
        return new CompletableFuture<Integer>().completeOnTimeout(1, CALL_MILLIS, MILLISECONDS);
    }

    /** A blocking call takes one of the pool's threads for its whole time, whichever request it works for. */
    private static int callInTurn() throws InterruptedException {
        int sum = 0;
        for (int i = 0; i < FAN_OUT; i++) {
            sum += call();
        }
        return sum;
    }

    private static CompletableFuture<Integer> callAllLater() {
        CompletableFuture<Integer> sum = CompletableFuture.completedFuture(0);
        for (int i = 0; i < FAN_OUT; i++) {
            sum = sum.thenCombine(callLater(), Integer::sum);
        }
        return sum;
    }

    private static int callAll() throws InterruptedException {
        try (var scope = TaskScope.open()) {
            var calls = IntStream.range(0, FAN_OUT)
                    .mapToObj(_ -> scope.fork(Routes::call))
                    .toList();
            scope.join();
            return calls.stream().mapToInt(TaskScope.Subtask::get).sum();
        }
    }

    /** Counts the primes below 50,000, which takes a few milliseconds. */
    private static int compute() {
        int primes = 0;
        for (int number = 2; number < 50_000; number++) {
            int divisor = 2;
            while (divisor * divisor <= number && number % divisor != 0) {
                divisor++;
            }
            primes += divisor * divisor > number ? 1 : 0;
        }
        return primes;
    }

    private static Response reply(int result) {
        return Response.text(Integer.toString(result));
    }
}
