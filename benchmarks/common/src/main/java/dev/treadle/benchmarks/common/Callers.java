package dev.treadle.benchmarks.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * Runs a client when told to, so that it can be warmed up and measured like a server. A GET of {@code /NAME/SECONDS}
 * makes those {@link Calls} for that long, and is answered with their number and the nanoseconds that they took. For 0
 * seconds it makes one call.
 */
public final class Callers {
    public interface Factory {
        Caller create(Calls calls) throws IOException;
    }

    private final Factory factory;
    // Only the JDK server's one thread uses it.
    private final Map<Calls, Caller> callers = new EnumMap<>(Calls.class);

    private Callers(Factory factory) {
        this.factory = factory;
    }

    /** Takes orders on the port given as the first argument. */
    public static void serve(String[] args, Factory factory) throws IOException {
        var address = new InetSocketAddress(InetAddress.ofLiteral(Work.HOST), Integer.parseInt(args[0]));
        HttpServer.create(address, 0, "/", new Callers(factory)::answer).start();
    }

    private void answer(HttpExchange order) throws IOException {
        String[] words = order.getRequestURI().getPath().split("/", -1);
        String text;
        try {
            text = run(Calls.valueOf(words[1]), Integer.parseInt(words[2]));
        } catch (IOException | CompletionException e) {
            e.printStackTrace();
            text = e.toString();
        }
        try (order) {
            order.sendResponseHeaders(200, 0);
            order.getResponseBody().write((text + "\n").getBytes(UTF_8));
        }
    }

    private String run(Calls calls, int seconds) throws IOException {
        Caller caller = callers.containsKey(calls) ? callers.get(calls) : factory.create(calls);
        callers.put(calls, caller);
        long start = System.nanoTime();
        long end = start + Duration.ofSeconds(seconds).toNanos();
        List<CompletableFuture<Long>> chains = Stream.generate(() -> caller.callUntil(end))
                .limit(seconds == 0 ? 1 : calls.callers())
                .toList();
        long count = chains.stream().mapToLong(CompletableFuture::join).sum();
        return "summary " + count + " " + (System.nanoTime() - start);
    }
}
