package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CountDownLatch;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The servers and clients of one test, which it closes. */
final class Rig implements AfterEachCallback {
    /** Opens at the end of the test, if not before. */
    final CountDownLatch gate = new CountDownLatch(1);

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    /** A watched server, with a client for its main port and one for its listener. */
    record Served(Server server, Client main, Client side) {
        Response get(String target) throws IOException {
            return main.send(Request.get(target));
        }

        Response observe(String path) throws IOException {
            return side.send(Request.get("/observe" + path));
        }

        Scrape scrape() throws IOException {
            return Scrape.parse(observe("/metrics").body().text());
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(15))
                .untilAsserted(assertion);
    }

    Served serve(Observe observe, Handler app) throws IOException {
        return serve(observe, Server.builder(), app);
    }

    Served serve(Observe observe, ServerBuilder builder, Handler app) throws IOException {
        Server server = start(observe.watch(builder).listener(observe.listener(0)), app);
        int side = ((InetSocketAddress) server.addresses().getLast()).getPort();
        return new Served(server, client(server), client(Client.builder().baseUri("http://127.0.0.1:" + side)));
    }

    Server start(ServerBuilder builder, Handler app) throws IOException {
        return own(builder.port(0).stopGrace(Duration.ZERO).handler(app).start());
    }

    Client client(Server server) {
        return client(Client.builder().baseUri(server.uri()));
    }

    Client client(ClientBuilder builder) {
        return own(builder.build());
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    Response waitAtGate(Request request) throws InterruptedException {
        gate.await();
        return Response.text("through");
    }

    static Response waitForCancellation(Request request) throws InterruptedException {
        request.cancellation().sleep(Duration.ofMinutes(1));
        return Response.text("never");
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        gate.countDown();
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }
}
