package example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadTest {
    @Test
    void sendsAsManyRequestsAsAskedAndCountsThemByStatus() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Load load = new Load(_ -> Response.of(calls.incrementAndGet() <= 2 ? Status.SERVICE_UNAVAILABLE : Status.OK));

        String table = run(load, "5").body().text();

        assertThat(table).matches("Status +Requests +Mean ms +Slowest ms\n200 +3 +\\d+ +\\d+\n503 +2 +\\d+ +\\d+\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1", "1001", "many"})
    void refusesACountOutOfBounds(String count) throws Exception {
        assertThat(run(new Load(_ -> Response.of(Status.OK)), count).status()).isSameAs(Status.BAD_REQUEST);
    }

    @Test
    void runsOneAtATime() throws Exception {
        CompletableFuture<Response> reply = new CompletableFuture<>();
        CountDownLatch called = new CountDownLatch(1);
        Load load = new Load(_ -> {
            called.countDown();
            return reply.get();
        });
        try (var scope = TaskScope.open()) {
            scope.fork(() -> run(load, "1"));
            called.await();

            assertThat(run(load, "1").status()).isSameAs(Status.CONFLICT);

            reply.complete(Response.of(Status.OK));
            scope.join();
        }
        assertThat(run(load, "1").status()).isSameAs(Status.OK);
    }

    private static Response run(Load load, String count) throws Exception {
        return Router.builder().get("/", load).build().handle(Request.get("/?requests=" + count));
    }
}
