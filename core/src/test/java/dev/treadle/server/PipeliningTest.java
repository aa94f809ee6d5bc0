package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static dev.treadle.server.Wire.letters;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Wire.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PipeliningTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private static String gets(int count) {
        StringBuilder requests = new StringBuilder();
        for (int i = 0; i < count; i++) {
            requests.append(Wire.head("GET /?n=" + i));
        }
        return requests.toString();
    }

    @Test
    @SuppressWarnings("ThreadLocalUsage")
    void requestsRunOneAtATimeInOrderEachOnAnUntouchedThread() throws Exception {
        List<String> steps = new CopyOnWriteArrayList<>();
        InheritableThreadLocal<String> local = new InheritableThreadLocal<>();
        Wire wire = servers.connect(request -> {
                    String n = request.requiredQueryParam("n");
                    steps.add("start " + n);
                    request.onComplete(() -> steps.add("end " + n));
                    request.onComplete(Thread.currentThread()::interrupt);
                    String inherited = local.get();
                    local.set(n);
                    Thread.sleep(5); // Lets the next one overtake if it can, and throws if an interrupt was passed on.
                    return Response.text(n + " " + inherited);
                })
                .send(gets(3));
        for (int i = 0; i < 3; i++) {
            assertThat(wire.read().body()).isEqualTo(i + " null");
        }
        assertThat(steps).startsWith("start 0", "end 0", "start 1", "end 1", "start 2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /parked HTTP/1.1|Host: a||",
                "POST /echo HTTP/1.1|Host: a|Content-Length: 5||",
                "GET /hel",
                "|"
            })
    void aFinishedReplyDoesNotWaitForWhatFollowsIt(String next) throws Exception {
        Wire wire = servers.connect(request -> {
            request.cancellation().sleep(Duration.ofMinutes(1));
            return Response.text("woken");
        });
        assertThat(wire.send(Wire.head("GET /hello") + next).read().body()).isEqualTo("hello");
    }

    @Test
    void nothingAfterAClosingRequestIsServed() throws Exception {
        AtomicInteger handled = new AtomicInteger();
        Server server = servers.start(Servers.serving(_ -> Response.text("" + handled.incrementAndGet())));
        try (Wire wire = servers.connect(server).send(gets(1) + Wire.head("GET /", "Connection: close") + gets(5))) {
            assertThat(wire.read().body()).isEqualTo("1");
            assertThat(wire.readLast().body()).isEqualTo("2");
        }
        server.close();
        assertThat(handled).hasValue(2);
    }

    @Test
    void theRepliesBeforeAMalformedRequestAreDelivered() throws Exception {
        Wire wire = servers.connect(_ -> Response.text("fine")).send(gets(2) + "nonsense||");
        assertThat(wire.read().body()).isEqualTo("fine");
        assertThat(wire.read().body()).isEqualTo("fine");
        assertThat(wire.readLast().status()).isEqualTo(400);
    }

    @Test
    void everyRequestBeforeAHalfCloseIsAnswered() throws Exception {
        Wire wire = servers.connect(request -> Response.text(request.requiredQueryParam("n")))
                .send(gets(100))
                .halfClose();
        for (int i = 0; i < 100; i++) {
            assertThat(wire.read().body()).isEqualTo("" + i);
        }
        wire.assertClosed();
    }

    @Test
    void thousandsOfRequestsWaitForASlowReaderAndAreAllAnswered() throws Exception {
        int count = 10_000;
        String padding = letters(3000, 3);
        AtomicLong handled = new AtomicLong();
        Server server = servers.start(Servers.serving(request -> {
            handled.incrementAndGet();
            return Response.text(request.requiredQueryParam("n") + padding);
        }));
        Wire wire = servers.connect(server);
        Future<Wire> sending = inBackground(() -> wire.send(gets(count)));
        assertThat(stalled(handled::get)).isLessThan(count / 2);
        servers.connect(server).assertReusable();
        for (int i = 0; i < count; i++) {
            assertThat(wire.read().body()).isEqualTo(i + padding);
        }
        result(sending).assertReusable();
    }

    /** A request, and the reply that it must get. */
    private record Call(String text, boolean head, int status, String body) {}

    @Test
    void mixedTrafficOnManyConnectionsGetsEachRequestItsOwnReply(@TempDir Path folder) throws Exception {
        String content = letters(200_000, 4);
        Path file = Files.writeString(folder.resolve("file"), content);
        Server server = servers.start(Servers.serving(request -> {
            int from = request.requiredQueryParam("from", Integer::parseInt);
            int size = request.requiredQueryParam("size", Integer::parseInt);
            byte[] part = content.substring(from, from + size).getBytes(UTF_8);
            if (from % 8 == 0) {
                Thread.sleep(1);
            }
            return switch (request.path()) {
                case "/file" -> Response.ok(Body.of(file, from, size));
                case "/stream" ->
                    Response.ok(Body.streaming(out -> {
                        out.write(part, 0, size / 2);
                        out.flush();
                        out.write(part, size / 2, size - size / 2);
                    }));
                case "/pushed" ->
                    Response.deferred(
                            exchange -> exchange.start(Status.OK, Headers.EMPTY).write(part));
                case "/back" -> Response.ok(request.body());
                case "/none" -> Response.of(Status.NO_CONTENT, Body.of(part));
                default -> Response.ok(Body.of(part));
            };
        }));
        List<Future<?>> clients = new ArrayList<>();
        for (int i = 0; i < 32; i++) {
            int seed = i;
            clients.add(inBackground(() -> converse(servers.connect(server), seed, content)));
        }
        for (Future<?> client : clients) {
            result(client);
        }
        eventually().until(() -> server.connectionCount() == 0);
    }

    private static Void converse(Wire wire, int seed, String content) throws Exception {
        Random random = new Random(seed);
        for (int round = 0; round < 20; round++) {
            List<Call> calls = Stream.generate(() -> call(random, content))
                    .limit(random.nextInt(1, 12))
                    .toList();
            String text = String.join("", calls.stream().map(Call::text).toList());
            Future<?> sending = inBackground(() -> {
                for (int at = 0, end; at < text.length(); at = end) {
                    end = Math.min(text.length(), at + random.nextInt(1, 2 << random.nextInt(17)));
                    wire.send(text.substring(at, end));
                }
                return null;
            });
            if (round == 19 && seed % 2 == 0) {
                wire.readHead();
                wire.reset(); // Leaving in mid-reply must harm no other connection.
                return null;
            }
            for (Call call : calls) {
                Reply reply = call.head ? wire.readHead() : wire.read();
                assertThat(reply.status()).as("seed %d, round %d", seed, round).isEqualTo(call.status);
                assertThat(reply.body()).as("seed %d, round %d", seed, round).isEqualTo(call.body);
            }
            result(sending);
        }
        wire.close();
        return null;
    }

    private static Call call(Random random, String content) {
        int size = random.nextInt(1, 2 << random.nextInt(16));
        int from = random.nextInt(content.length() - size);
        String part = content.substring(from, from + size);
        String query = "?from=" + from + "&size=" + size;
        String path = List.of("/bytes", "/file", "/stream", "/pushed").get(random.nextInt(4));
        String reader = List.of("/echo", "/back", path).get(random.nextInt(3));
        return switch (random.nextInt(6)) {
            case 0 -> new Call(Wire.head("HEAD " + path + query), true, 200, "");
            case 1 -> new Call(Wire.head("GET /none" + query), false, 204, "");
            case 2 -> new Call(Wire.head("POST " + reader + query, "Content-Length: " + size) + part, false, 200, part);
            case 3 ->
                new Call(
                        Wire.head("POST " + reader + query, "Transfer-Encoding: chunked") + Integer.toHexString(size)
                                + "|" + part + "|0||",
                        false,
                        200,
                        part);
            default -> new Call(Wire.head("GET " + path + query), false, 200, part);
        };
    }
}
