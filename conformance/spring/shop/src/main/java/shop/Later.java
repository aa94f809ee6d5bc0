package shop;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@RestController
@RequestMapping("/async")
class Later {
    private static final long FOREVER = -1;

    private final Events events;
    private final BlockingQueue<SseEmitter> listeners = new LinkedBlockingQueue<>();

    Later(Events events) {
        this.events = events;
    }

    @GetMapping("/deferred")
    DeferredResult<String> deferred() {
        var result = new DeferredResult<String>();
        result.onCompletion(() -> events.add("deferred completed"));
        soon(() -> result.setResult("deferred"));
        return result;
    }

    @GetMapping("/deferred-at-once")
    DeferredResult<String> deferredAtOnce() {
        var result = new DeferredResult<String>();
        result.setResult("at once");
        return result;
    }

    @GetMapping("/deferred-error")
    DeferredResult<String> deferredError() {
        var result = new DeferredResult<String>();
        soon(() -> result.setErrorResult(new IllegalStateException("expected failure")));
        return result;
    }

    @GetMapping("/deferred-timeout")
    DeferredResult<String> deferredTimeout(@RequestParam(required = false) String fallback) {
        return fallback == null ? new DeferredResult<>(50L) : new DeferredResult<>(50L, fallback);
    }

    @RequestMapping("/callable")
    Callable<String> callable(@RequestBody(required = false) String body, HttpServletRequest request) {
        return () -> "called " + request.getRequestURI() + " with " + body;
    }

    @GetMapping("/callable-error")
    Callable<String> callableError() {
        return () -> {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "already sold");
        };
    }

    @GetMapping("/callable-view")
    Callable<ModelAndView> callableView() {
        return () -> new ModelAndView("forward:/mvc/item");
    }

    @GetMapping("/future")
    CompletableFuture<ResponseEntity<String>> future() {
        return CompletableFuture.supplyAsync(
                () -> ResponseEntity.accepted().header("X-Job", "7").body("queued"));
    }

    @GetMapping("/mono")
    Mono<Basics.Item> mono() {
        return Mono.just(new Basics.Item("nut", 2));
    }

    @GetMapping("/mono-delayed")
    Mono<String> monoDelayed() {
        return Mono.just("delayed").delayElement(Duration.ofMillis(20));
    }

    @GetMapping("/mono-empty")
    Mono<String> monoEmpty() {
        return Mono.empty();
    }

    @GetMapping("/flux")
    Flux<Basics.Item> flux() {
        return Flux.range(1, 3).map(i -> new Basics.Item("nut", i));
    }

    @GetMapping("/listen")
    SseEmitter listen(@RequestParam(defaultValue = "" + FOREVER) long timeout) throws IOException {
        var emitter = new SseEmitter(timeout);
        emitter.send(SseEmitter.event().id("1").name("greeting").data("Grüße"));
        if (timeout == FOREVER) listeners.add(emitter);
        return emitter;
    }

    @PostMapping("/tell")
    void tell(@RequestParam String text, @RequestParam boolean last) throws IOException {
        SseEmitter emitter = listeners.element();
        emitter.send(text);
        if (last) listeners.remove().complete();
    }

    /** Sends until the client has gone. */
    @GetMapping("/ticker")
    SseEmitter ticker() {
        var emitter = new SseEmitter(FOREVER);
        emitter.onCompletion(() -> events.add("ticker completed"));
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    emitter.send("tick");
                    Thread.sleep(20);
                }
            } catch (IOException | InterruptedException | IllegalStateException _) {
                // Spring learns of it from the container.
            }
        });
        return emitter;
    }

    @GetMapping("/stream")
    ResponseEntity<StreamingResponseBody> stream(
            @RequestParam int lines, @RequestParam(defaultValue = "false") boolean fail) {
        return ResponseEntity.ok().contentType(MediaType.TEXT_PLAIN).body(out -> {
            for (int i = 0; i < lines; i++) out.write(("line " + i + "\n").getBytes(StandardCharsets.UTF_8));
            if (fail) throw new IllegalStateException("expected failure");
        });
    }

    private static void soon(Runnable task) {
        CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(task);
    }
}
