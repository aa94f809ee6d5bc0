package example.demo;

import static dev.treadle.json.Json.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.http.Body;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.time.Duration;

/** Plain requests and replies. */
final class Basics {
    record Greeting(String greeting, long thread, boolean virtual) {}

    private Basics() {}

    static Router routes() {
        return Router.builder()
                .get("/greeting", Basics::greeting)
                .get("/hello/{name}", request -> Response.text("Hello " + request.pathParam("name") + "\n"))
                .get("/sum", Basics::sum)
                .get("/sleep/{millis}", Basics::sleep)
                .get("/count", Basics::count)
                .post(
                        "/echo",
                        request -> Response.ok(Body.of(request.body().bytes()))
                                .withHeader("Content-Type", "application/octet-stream"))
                .build();
    }

    private static Response greeting(Request request) {
        String name = request.queryParam("name").orElse("you");
        Thread thread = Thread.currentThread();
        return JSON.reply(new Greeting("Hello " + name, thread.threadId(), thread.isVirtual()));
    }

    private static Response sum(Request request) {
        long sum = request.queryParams("n", Integer::parseInt).stream()
                .mapToLong(Integer::longValue)
                .sum();
        return Response.text(sum + "\n");
    }

    private static Response sleep(Request request) throws InterruptedException {
        int millis = request.pathParam("millis", Integer::parseInt);
        if (millis < 0 || millis > 60_000) {
            throw new HttpException(Status.BAD_REQUEST, "millis must be between 0 and 60000");
        }
        // Thread.sleep would do. This one also ends when the client leaves.
        request.cancellation().sleep(Duration.ofMillis(millis));
        return Response.text("Slept " + millis + " ms on " + Thread.currentThread() + "\n");
    }

    private static Response count(Request request) {
        int last = request.queryParam("to", Integer::parseInt).orElse(5);
        Body lines = Body.streaming(out -> {
            for (int i = 1; i <= last; i++) {
                out.write((i + "\n").getBytes(UTF_8));
                out.flush();
                Thread.sleep(500);
            }
        });
        return Response.ok(lines).withHeader("Content-Type", "text/plain; charset=utf-8");
    }
}
