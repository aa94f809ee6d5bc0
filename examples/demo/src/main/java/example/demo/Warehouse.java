package example.demo;

import static dev.treadle.json.Json.JSON;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.sse.Sse;
import java.time.Duration;
import java.util.List;

/** A slow resource behind a limit: however many requests there are, it sees only a few look-ups at a time. */
final class Warehouse {
    record Reading(int running, int concurrency, int waiting, int queue, long refused) {}

    private final Limit limit;
    private final Duration lookUpTime;

    Warehouse(int concurrency, int queue, Duration lookUpTime) {
        this.limit = Limit.builder("warehouse")
                .concurrency(concurrency)
                .queue(queue)
                .maxWait(Duration.ofSeconds(10))
                .build();
        this.lookUpTime = lookUpTime;
    }

    /** Looks up each item on a thread of its own. If the limit refuses one, the others end and the reply is 503. */
    Response stock(Request request) throws InterruptedException {
        List<String> lines = TaskScope.map(request.queryParams("item"), item -> limit.call(() -> lookUp(item)));
        return Response.text(String.join("", lines));
    }

    /** Sends the limit's counts four times a second, until the client leaves. */
    Response feed(Request request) {
        return Sse.accept(request, events -> {
            while (events.isOpen()) {
                Reading now = new Reading(
                        limit.running(), limit.concurrency(), limit.waiting(), limit.queue(), limit.refused());
                events.send(JSON.mapper().writeValueAsString(now));
                request.cancellation().sleep(Duration.ofMillis(250));
            }
        });
    }

    private String lookUp(String item) throws InterruptedException {
        Cancellation.current().sleep(lookUpTime);
        return item + ": " + item.length() + "\n";
    }
}
