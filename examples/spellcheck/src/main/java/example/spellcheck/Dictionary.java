package example.spellcheck;

import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** The service behind the spell checker. It knows a few words, and takes its time over each. */
final class Dictionary implements AutoCloseable {
    /** How many lookups it serves at full speed. */
    static final int CAPACITY = 50;

    private static final Set<String> WORDS = Set.of("""
            a about all an and are as at be blocking brown but by can cheap code day do dog fast for fox from good have he
            hello her his how i if in is it jumps lazy like make my no not now of on one or our over plain quick request
            server she so that the their there they this threads time to up virtual wait was we what when will with word
            work world you""".split("\\s"));

    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger most = new AtomicInteger();
    private final Server server;

    /** The work of one lookup. */
    interface Work {
        void run(int lookupsRunning) throws Exception;
    }

    Dictionary(Work work) throws IOException {
        Router routes = Router.builder()
                .get("/words/{word}", request -> {
                    int count = running.incrementAndGet();
                    most.accumulateAndGet(count, Math::max);
                    try {
                        work.run(count);
                    } finally {
                        running.decrementAndGet();
                    }
                    boolean known = WORDS.contains(request.pathParam("word").toLowerCase(Locale.ROOT));
                    return Response.text(Boolean.toString(known)).withHeader("Content-Type", "application/json");
                })
                .build();
        server = Server.builder().port(0).handler(routes).start();
    }

    /** A model of a service that thrashes: twice its capacity makes each lookup four times as slow. */
    static Work taking(Duration delay) {
        return lookups ->
                Thread.sleep((long) (delay.toMillis() * Math.pow(Math.max(1.0, (double) lookups / CAPACITY), 2)));
    }

    URI uri() {
        return server.uri();
    }

    /** The most lookups that ran at once since this was last asked. */
    int takeMostAtOnce() {
        return most.getAndSet(0);
    }

    @Override
    public void close() {
        server.close();
    }
}
