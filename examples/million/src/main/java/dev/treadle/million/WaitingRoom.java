package dev.treadle.million;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A handler that blocks every request until the room opens, and then answers it with its own ticket. */
final class WaitingRoom implements Handler {
    /** One virtual thread as it names itself, carrier included, on either side of its wait. */
    record Move(String before, String after) {}

    private final CountDownLatch door = new CountDownLatch(1);
    private final AtomicInteger waiting = new AtomicInteger();
    private volatile @Nullable Move move;

    @Override
    public Response handle(Request request) throws InterruptedException {
        String before = Thread.currentThread().toString();
        waiting.incrementAndGet();
        door.await(); // The stack moves to the heap, and the carrier takes other work.
        waiting.decrementAndGet();
        String after = Thread.currentThread().toString();
        if (move == null && !after.equals(before)) {
            move = new Move(before, after);
        }
        return Response.text(request.pathParam("ticket"));
    }

    int waiting() {
        return waiting.get();
    }

    void open() {
        door.countDown();
    }

    /** A request that resumed on another carrier, if any has. */
    Optional<Move> move() {
        return Optional.ofNullable(move);
    }
}
