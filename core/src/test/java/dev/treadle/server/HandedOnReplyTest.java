package dev.treadle.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An exchange that is given a deferred reply to send. */
class HandedOnReplyTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private Peer.Call handOn(Exchange.Responder inner) throws IOException {
        Router router = Router.builder()
                .filter((request, next) -> next.handle(request).withHeader("X-Filter", "1"))
                .get(
                        "/",
                        _ -> Response.deferred(exchange ->
                                exchange.send(Response.deferred(inner).withHeader("X-Own", "2"))))
                .build();
        return peers.connect(router).get("/").await();
    }

    @Test
    void itTakesTheExchangeOverWithTheHeadersOfBoth() throws Exception {
        Peer.Call call =
                handOn(exchange -> exchange.start(Status.OK, Headers.EMPTY).write('a'));

        assertThat(call.text()).isEqualTo("a");
        assertThat(call.blocks.getFirst().toString()).contains("x-filter", "x-own");
    }

    @Test
    void itsFailureIsAnsweredOnce() throws Exception {
        Peer.Call call = handOn(_ -> {
            throw new HttpException(Status.CONFLICT, "no");
        });

        assertThat(call.status()).isEqualTo(409);
    }
}
