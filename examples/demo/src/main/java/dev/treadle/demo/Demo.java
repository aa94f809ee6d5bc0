package dev.treadle.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Serves a few routes on the port in {@code PORT}, or 8080. */
public final class Demo {
    private static final String INDEX = """
            Treadle is running. Try:

              GET  /hello/{name}         a path parameter
              GET  /sum?n=1&n=2          typed query parameters; a bad one is a 400
              GET  /sleep/{millis}       a handler that blocks, and names its thread
              GET  /count?to=5           a streamed reply, two lines a second
              GET  /stock?item=a&item=b  a subtask for each item, behind a limit; too many is a 503
              POST /echo                 sends a body of up to 64 MiB back
            """;

    /** However many requests there are, the warehouse sees two look-ups at a time. */
    private static final Limit WAREHOUSE = Limit.builder("warehouse")
            .concurrency(2)
            .queue(10)
            .maxWait(Duration.ofSeconds(5))
            .build();

    private Demo() {}

    static Router routes() {
        return Router.builder()
                .get("/", _ -> Response.text(INDEX))
                .get("/hello/{name}", request -> Response.text("Hello " + request.pathParam("name") + "\n"))
                .get("/sum", Demo::sum)
                .get("/sleep/{millis}", Demo::sleep)
                .get("/count", Demo::count)
                .get("/stock", Demo::stock)
                .post(
                        "/echo",
                        request -> Response.ok(Body.of(request.body().bytes()))
                                .withHeader("Content-Type", "application/octet-stream"))
                .build();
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

    private static Response stock(Request request) throws InterruptedException {
        List<String> lines = TaskScope.map(request.queryParams("item"), item -> WAREHOUSE.call(() -> lookUp(item)));
        return Response.text(String.join("", lines));
    }

    private static String lookUp(String item) throws InterruptedException {
        Cancellation.current().sleep(Duration.ofMillis(200));
        return item + ": " + item.length() + "\n";
    }

    public static void main(String[] args) throws InterruptedException {
        String port = System.getenv().getOrDefault("PORT", "").strip();
        if (port.isEmpty()) {
            port = "8080";
        }
        if (!port.matches("[0-9]{1,5}")) {
            exit("PORT is '" + port + "', which is not a port number");
        }
        try (Server server =
                Server.builder().port(Integer.parseInt(port)).handler(routes()).start()) {
            System.out.println("Treadle's demo is at " + server.uri() + "/");
            server.await();
        } catch (IOException | IllegalArgumentException e) {
            exit(e.getMessage() + ". Set PORT to use another port");
        }
    }

    private static void exit(String problem) {
        System.err.println("The demo cannot start: " + problem + ".");
        System.exit(1);
    }
}
