package driver;

import static driver.Request.get;
import static driver.Request.post;

import java.util.Map;

final class AsyncCases {
    private AsyncCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("async", AsyncCases::results);
        cases.put("streams", AsyncCases::streams);
        cases.put("raw async", AsyncCases::raw);
    }

    private static void results(Visitor v) {
        v.expect(200, get("/async/deferred"), "body deferred");
        v.expect(200, get("/events/deferred"));
        v.expect(200, get("/async/deferred-at-once"), "at once");
        v.expect(500, get("/async/deferred-error"), "expected failure");
        v.expect(503, get("/async/deferred-timeout"));
        v.expect(200, get("/async/deferred-timeout?fallback=late"), "body late");
        v.expect(200, get("/async/callable"), "called /async/callable");
        v.expect(200, Request.of("HEAD", "/async/callable"));
        v.expect(200, post("/async/callable").body("text/plain", "a body"), "with a body");
        v.expect(409, get("/async/callable-error"));
        v.expect(200, get("/async/callable-view"), "bolt");
        v.expect(202, get("/async/future"), "x-job: 7");
        v.expect(200, get("/async/mono"), "nut");
        v.expect(200, get("/async/mono-delayed"), "delayed");
        v.expect(200, get("/async/mono-empty"));
        v.expect(200, get("/async/flux"), "body [{");
    }

    private static void streams(Visitor v) {
        v.expect(200, get("/async/flux").with("Accept: application/x-ndjson"), "body {");
        v.expect(200, get("/async/flux").with("Accept: text/event-stream"), "body data:");
        // Each event has to arrive before the next is asked for.
        v.stream(get("/async/listen"), (wire, reply) -> {
            wire.await(reply, "\n\n");
            v.expect(200, post("/async/tell?text=second&last=false"));
            wire.await(reply, "second\n\n");
            v.expect(200, post("/async/tell?text=third&last=true"));
            wire.finish(reply);
        });
        v.expect(200, get("/async/listen?timeout=50"), "event:greeting");
        v.stream(get("/async/ticker"), (wire, reply) -> wire.await(reply, "tick"));
        v.expect(200, get("/events/ticker"));
        v.expect(200, get("/async/stream?lines=3"), "line 2");
        v.expect(200, get("/async/stream?lines=100000"));
        v.expect(500, get("/async/stream?lines=0&fail=true"));
    }

    private static void raw(Visitor v) {
        v.expect(200, get("/raw/async-complete"), "started=true");
        v.expect(200, get("/raw/async-dispatch?a=1").with("X-Target: /raw/describe?a=2"), "dispatch=ASYNC");
        v.expect(200, get("/raw/async-dispatch").with("X-Target: /mvc/text"));
        v.expect(404, get("/raw/async-dispatch").with("X-Target: /missing"));
        v.expect(200, get("/raw/async-return?a=1"), "query=a=1");
        v.expect(500, get("/raw/async-timeout?name=idle"));
        v.expect(200, get("/events/idle"), "idle timeout complete");
        v.expect(500, get("/raw/async-throw?name=thrower"));
        v.expect(200, get("/events/thrower"), "complete");
        v.expect(200, post("/raw/non-blocking").body("text/plain", "short"), "body short");
        v.expect(
                200,
                post("/raw/non-blocking")
                        .body("text/plain", "abcdefg".repeat(200_000))
                        .chunked(""));
    }
}
