package shop;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Lets the client see what happens after a reply, or with none. */
@RestController
public class Events {
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

    public void add(String event) {
        events.add(event);
    }

    /** Waits for the next event with this prefix, and drops those before it. */
    @GetMapping("/events/{prefix}")
    String next(@PathVariable String prefix) throws InterruptedException {
        for (String event; (event = events.poll(20, TimeUnit.SECONDS)) != null; ) {
            if (event.startsWith(prefix)) return event;
        }
        throw new ResponseStatusException(HttpStatus.NOT_FOUND);
    }
}
