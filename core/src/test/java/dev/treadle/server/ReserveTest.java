package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReserveTest {
    private static final int MIB = 1 << 20;

    @RegisterExtension
    final Servers servers = new Servers();

    @Test
    void reservedMemoryIsRefusedToOthersUntilItsRequestEnds() throws Exception {
        CompletableFuture<Request> holder = new CompletableFuture<>();
        CountDownLatch release = new CountDownLatch(1);
        Handler twoMib = request -> {
            request.reserve(MIB);
            request.reserve(MIB);
            if (holder.complete(request)) {
                pass(release);
            }
            return Response.text("reserved");
        };
        Server server = servers.start(Server.builder()
                .port(0)
                .maxBufferedBytes(4 * MIB)
                .handler(Router.builder()
                        .get("/", twoMib)
                        .get("/exempt", RouteOptions.exempt().around(twoMib))
                        .build()));
        Wire first = servers.connect(server).request("GET /");
        Request held = result(holder);
        assertThat(server.bufferedBytes()).isEqualTo(2 * MIB);

        Wire second = servers.connect(server);
        Wire.Reply refusal = second.get("/");
        assertThat(refusal.status()).isEqualTo(503);
        assertThat(refusal.header("Retry-After")).isEqualTo("1");
        assertThat(second.get("/exempt").body()).isEqualTo("reserved");
        assertThat(server.bufferedBytes())
                .as("with the refused request's first half given back")
                .isEqualTo(2 * MIB);

        release.countDown();
        assertThat(first.read().body()).isEqualTo("reserved");
        eventually().until(() -> server.bufferedBytes() == 0);
        held.reserve(MIB);
        assertThat(server.bufferedBytes()).as("after its end").isZero();
        assertThatIllegalArgumentException().isThrownBy(() -> held.reserve(-1));
    }
}
