package dev.treadle.million;

import dev.treadle.http.Router;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Parks a million requests at once, or as many as its argument says, and prints what each costs the server. */
public final class Million {
    private static final int PLATFORM_THREADS = 1_000;

    /** What both JVMs take from the machine for each request, with room for the collector to work. */
    private static final int BYTES_PER_CALL = 9_000;

    private Million() {}

    public static void main(String[] args) throws Exception {
        String count = args.length == 0 ? "1000000" : args[0];
        if (!count.matches("[1-9][0-9]{0,5}|1000000")) {
            exit("The count is '" + count + "', but must be a number from 1 to 1000000.");
        }
        long room = Memory.ofMachine() / BYTES_PER_CALL;
        if (Integer.parseInt(count) > room) {
            exit("This machine has the memory for about " + room + " requests. Try: ./run million " + room / 2);
        }
        System.out.print(run(Integer.parseInt(count)));
    }

    private static void exit(String problem) {
        System.err.println(problem);
        System.exit(2);
    }

    static Report run(int count) throws Exception {
        Memory perThread = costOfPlatformThread();
        WaitingRoom room = new WaitingRoom();
        try (Server server = Server.builder()
                .port(0)
                .maxRequests(count)
                .maxConcurrentStreams(count)
                .watchdog(Duration.ZERO) // It would report the pause of each full collection.
                .stopOnExit(false)
                .handler(Router.builder().get("/wait/{ticket}", room).build())
                .start()) {
            Memory idle = Memory.inUse();
            System.err.println("Sending " + count + " requests...");
            Process crowd = Crowd.launch(server.uri(), count);
            try {
                while (room.waiting() < count) {
                    if (crowd.waitFor(Duration.ofMillis(100))) {
                        throw new IOException("the client gave up with " + room.waiting() + " requests waiting");
                    }
                }
                Memory perRequest = Memory.inUse().minus(idle).each(count);
                int parked = room.waiting();
                System.err.println("All are waiting. Letting them go...");
                room.open();
                return new Report(parked, Crowd.answered(crowd), perRequest, PLATFORM_THREADS, perThread, room.move());
            } finally {
                room.open();
                crowd.destroyForcibly();
            }
        }
    }

    /** These threads serve no request, so this is the least that a thread for each would cost. */
    private static Memory costOfPlatformThread() throws Exception {
        CountDownLatch started = new CountDownLatch(PLATFORM_THREADS);
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        Memory before = Memory.inUse();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            try {
                for (int i = 0; i < PLATFORM_THREADS; i++) {
                    threads.execute(() -> {
                        started.countDown();
                        done.join();
                    });
                }
                started.await();
                return Memory.inUse().minus(before).each(PLATFORM_THREADS);
            } finally {
                done.complete(true);
            }
        }
    }
}
