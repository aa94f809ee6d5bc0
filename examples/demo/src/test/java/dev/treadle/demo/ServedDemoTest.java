package dev.treadle.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.testing.InMemoryServer;
import dev.treadle.testing.ServerExtension;
import dev.treadle.testing.ShouldNotPin;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The demo behind a real server, with a socket and without. */
@ShouldNotPin
class ServedDemoTest {
    @RegisterExtension
    static final ServerExtension server = ServerExtension.of(Demo.routes());

    @AutoClose
    static final InMemoryServer inMemory = InMemoryServer.start(Demo.routes());

    @Test
    void sleepsOnAVirtualThread() throws IOException {
        try (InputStream in =
                server.uri("/sleep/1").toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            assertThat(new String(in.readAllBytes(), UTF_8)).startsWith("Slept 1 ms on VirtualThread");
        }
    }

    @Test
    void countsInChunks() throws IOException {
        Response response = inMemory.send(Request.get("/count?to=1"));

        assertThat(response.header("Transfer-Encoding")).contains("chunked");
        assertThat(response.body().text()).isEqualTo("1\n");
    }

    @Test
    void looksUpMoreItemsThanItsLimitTakesAtOnceAndKeepsTheirOrder() throws IOException {
        Response response = inMemory.send(Request.get("/stock?item=tea&item=milk&item=sugar"));

        assertThat(response.body().text()).isEqualTo("tea: 3\nmilk: 4\nsugar: 5\n");
    }

    @Test
    void refusesMoreItemsThanItsQueueHolds() throws IOException {
        Response response = inMemory.send(Request.get("/stock?" + "item=tea&".repeat(200)));

        assertThat(response.status()).isSameAs(Status.SERVICE_UNAVAILABLE);
        assertThat(response.header("Retry-After")).isPresent();
    }
}
