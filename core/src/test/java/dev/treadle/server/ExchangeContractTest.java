package dev.treadle.server;

import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExchangeContractTest extends Contract {
    private void push(Exchange.Responder responder) throws IOException {
        serve(_ -> Response.deferred(responder));
    }

    @Test
    void aResponderChoosesItsHeadAfterReadingTheRoutedRequest() throws Exception {
        serve(Router.builder()
                .post(
                        "/{status}",
                        _ -> Response.deferred(exchange -> {
                            String body = exchange.request().body().text();
                            Status status = Status.of(exchange.request().pathParam("status", Integer::parseInt));
                            boolean before = exchange.isStarted();
                            exchange.start(status, Headers.of("X-Body", body))
                                    .write((before + " " + exchange.isStarted()).getBytes(UTF_8));
                        }))
                .build());
        HttpResponse<String> reply = send(to("/202").POST(BodyPublishers.ofString("ping")));
        assertThat(reply.statusCode()).isEqualTo(202);
        assertThat(reply.headers().allValues("X-Body")).containsExactly("ping");
        assertThat(reply.body()).isEqualTo("false true");
    }

    @Test
    void writesFromSeveralThreadsArriveWhole() throws Exception {
        push(exchange -> {
            OutputStream out = result(inBackground(() -> exchange.start(Status.OK, Headers.EMPTY)));
            List<Future<?>> writers = new ArrayList<>();
            for (String letter : List.of("a", "b", "c", "d")) {
                writers.add(inBackground(() -> {
                    for (int i = 0; i < 100; i++) {
                        out.write((letter.repeat(i * 300 + 1) + "\n").getBytes(UTF_8));
                    }
                    return null;
                }));
            }
            for (Future<?> writer : writers) {
                result(writer);
            }
        });
        List<String> lines = get("/").body().lines().toList();
        assertThat(lines.size()).isEqualTo(400);
        assertThat(lines.stream()
                        .filter(line -> line.chars().anyMatch(c -> c != line.charAt(0)))
                        .count())
                .as("mixed lines")
                .isZero();
    }

    @Test
    void aLateWriteFailsAndNeverLandsInTheNextReply() throws Exception {
        CompletableFuture<Exchange> old = new CompletableFuture<>();
        CompletableFuture<OutputStream> oldStream = new CompletableFuture<>();
        push(exchange -> {
            OutputStream out = exchange.start(Status.OK, Headers.EMPTY);
            if (old.complete(exchange)) {
                oldStream.complete(out);
            } else {
                assertThatIOException().isThrownBy(() -> result(oldStream).write(bytes(20_000)));
                assertThatThrownBy(() -> result(old).send(Response.text("late")))
                        .isInstanceOfAny(IllegalStateException.class, IOException.class);
                assertThatThrownBy(() -> result(old).inform(Status.EARLY_HINTS, Headers.EMPTY))
                        .isInstanceOfAny(IllegalStateException.class, IOException.class);
            }
            out.write('x');
        });
        assertThat(get("/").body()).isEqualTo("x");
        assertThat(get("/").body()).isEqualTo("x");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theHeadersOfFiltersAreMergedAtCommit(boolean whole) throws Exception {
        Headers own = Headers.of("Vary", "Own", "X-Set", "own", "X-Gone", "own", "X-Kept", "own");
        serve(Router.builder()
                .filter((request, next) -> next.handle(request)
                        .withAddedHeader("Vary", "Origin")
                        .withHeader("X-Set", "filter")
                        .withoutHeader("X-Gone"))
                .get(
                        "/",
                        _ -> Response.deferred(exchange -> {
                            if (whole) {
                                exchange.send(Response.of(Status.OK, own, Body.empty()));
                            } else {
                                exchange.start(Status.OK, own).flush();
                            }
                        }))
                .build());
        assertThat(get("/").headers().map())
                .containsEntry("vary", List.of("Own", "Origin"))
                .containsEntry("x-set", List.of("filter"))
                .containsEntry("x-kept", List.of("own"))
                .doesNotContainKey("x-gone");
    }

    @Test
    void earlyHintsStayOutOfTheFinalHead() throws Exception {
        push(exchange -> {
            exchange.inform(Status.EARLY_HINTS, Headers.of("Link", "</a.css>; rel=preload"));
            exchange.start(Status.OK, Headers.EMPTY).write('x');
            exchange.end(Headers.EMPTY);
        });
        HttpResponse<String> reply = get("/");
        assertThat(reply.body()).isEqualTo("x");
        assertThat(reply.headers().map()).doesNotContainKey("link");
    }

    @Test
    void anEndedReplyArrivesWhileItsResponderGoesOn() throws Exception {
        CountDownLatch received = new CountDownLatch(1);
        push(exchange -> {
            exchange.start(Status.OK, Headers.EMPTY).write('x');
            exchange.end(Headers.EMPTY);
            pass(received);
        });
        assertThat(get("/").body()).isEqualTo("x");
        received.countDown();
    }

    @Test
    void aSecondReplyIsRefusedAndTheFirstStands() throws Exception {
        push(exchange -> {
            exchange.send(Response.text("first"));
            exchange.start(Status.OK, Headers.EMPTY).write('x');
        });
        assertThat(get("/").body()).isEqualTo("first");
        assertThat(servers.log.awaitError()).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aResponderThatSendsNothingGivesA500() throws Exception {
        push(_ -> {});
        assertThat(get("/").statusCode()).isEqualTo(500);
        assertThat(servers.log.awaitError()).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aResponderThatThrowsBeforeAnythingHasLeftGetsItsErrorReply() throws Exception {
        push(exchange -> {
            exchange.start(Status.OK, Headers.EMPTY).write('x');
            throw new HttpException(Status.CONFLICT, "taken");
        });
        assertThat(get("/").statusCode()).isEqualTo(409);
    }

    @Test
    void aResponderThatThrowsLaterAbortsItsReply() throws Exception {
        push(exchange -> {
            exchange.start(Status.OK, Headers.EMPTY).flush();
            throw new IOException("late");
        });
        assertThatIOException().isThrownBy(() -> send(to("/").POST(BodyPublishers.noBody())));
        assertThat(servers.log.awaitError()).hasMessage("late");
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 6})
    void aContentLengthAmongTheHeadersIsEnforced(int actual) throws Exception {
        push(exchange ->
                exchange.start(Status.OK, Headers.of("Content-Length", "5")).write(bytes(actual)));
        assertThat(get("/").statusCode()).isEqualTo(500);
        assertThat(servers.log.awaitError()).hasMessageContaining("declared 5");
    }
}
