package dev.treadle.client;

import static dev.treadle.client.Rig.awaitNoPermits;
import static dev.treadle.client.Rig.eventually;
import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.readHead;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.start;
import static dev.treadle.client.Rig.to;
import static dev.treadle.client.Rig.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.sse.Event;
import dev.treadle.sse.Sse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventSourceTest {
    private static final String STREAM = "HTTP/1.1 200 OK|Content-Type: Text/Event-Stream; charset=utf-8|";

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<List<String>> heads = new CopyOnWriteArrayList<>();
    private Client client;

    @AfterEach
    void everyPermitIsBack() {
        awaitNoPermits(client);
    }

    /** Each connection gets the next reply, and is then closed. */
    private ClientBuilder replying(String... replies) throws IOException {
        return to(rig.script(socket -> {
            heads.add(readHead(socket));
            write(socket, replies[heads.size() - 1]);
        }));
    }

    private EventSource events(ClientBuilder builder) throws IOException {
        client = rig.client(builder);
        return rig.keep(client.events(Request.get("/")));
    }

    private List<String> lastIds() {
        return heads.stream()
                .map(head -> head.stream()
                        .filter(line -> line.startsWith("Last-Event-ID: "))
                        .map(line -> line.substring(15))
                        .findFirst()
                        .orElse("none"))
                .toList();
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void anEventArrivesAtOnceAndACloseFromAnotherThreadEndsBothSides(Version version) throws Exception {
        Event sent = Event.of("a\nb").withId("1").withName("n");
        Server server = rig.serve(request -> Sse.accept(request, stream -> {
            stream.comment("ping");
            stream.send(sent);
            stream.awaitClose();
        }));
        EventSource source = events(to(server).version(version)).reconnecting();
        assertThat(source.next()).isEqualTo(sent);
        assertThat(client.limits()).map(Limit::running).containsExactly(0, 1);
        Future<Event> next = start(source::next);
        source.close();
        assertThat(result(next)).isNull();
        eventually().until(() -> server.streams().running() == 0);
    }

    @Test
    void theEndDropsAnUnfinishedEventAndIsNotReconnectedUnasked() throws Exception {
        EventSource source = events(replying(STREAM + "|data: a||data: b|"));
        assertThat(source.next()).isEqualTo(Event.of("a"));
        assertThat(source.next()).isNull();
        assertThat(heads.getFirst()).contains("Accept: text/event-stream", "Cache-Control: no-cache");
    }

    @Test
    void aStreamThatIsCutShortIsAFailure() throws Exception {
        EventSource source = events(replying(STREAM + "Content-Length: 99||data: a||"));
        assertThat(source.next()).isEqualTo(Event.of("a"));
        failure(Kind.DISCONNECTED, source::next);
    }

    @Test
    void itReconnectsWithTheLastWholeIdUntilA204() throws Exception {
        EventSource source = events(replying(
                        STREAM + "|retry: 1|id: é1|data: a||id: lost|data: lost|",
                        "",
                        STREAM + "Content-Length: 99||data: b||",
                        STREAM + "|id|data: c||",
                        STREAM + "|id:  padded ||",
                        "HTTP/1.1 204 No Content||"))
                .reconnecting();
        assertThat(source.next()).isEqualTo(Event.of("a").withId("é1"));
        assertThat(source.next()).isEqualTo(Event.of("b").withId("é1"));
        assertThat(source.next()).isEqualTo(Event.of("c"));
        assertThat(source.next()).isNull();
        assertThat(lastIds()).map(String::strip).containsExactly("none", "é1", "é1", "é1", "none", "padded");
    }

    @Test
    void anIdThatTheCallerGaveGoesAgainAsItWas() throws Exception {
        client = rig.client(replying(STREAM + "|retry: 1||", "HTTP/1.1 204 No Content||"));
        assertThat(client.events(Request.get("/").withHeader("Last-Event-ID", "Ã©"))
                        .reconnecting()
                        .next())
                .isNull();
        assertThat(lastIds()).containsExactly("é", "é");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 503 Busy|Content-Type: text/event-stream||",
                "HTTP/1.1 200 OK|Content-Type: text/html||"
            })
    void aReplyThatIsNoStreamIsAFailureAtFirstAndLater(String reply) throws Exception {
        EventSource source =
                events(replying(STREAM + "|retry: 1||", reply, reply)).reconnecting();
        assertThat(failure(Kind.UNEXPECTED, source::next).response()).isPresent();
        assertThat(source.next()).isNull();
        failure(Kind.UNEXPECTED, () -> client.events(Request.get("/")));
    }

    @Test
    void aCloseEndsTheWaitToReconnect() throws Exception {
        EventSource source = events(replying(STREAM + "|retry: 999999999999||")).reconnecting();
        Future<Event> next = start(source::next);
        awaitNoPermits(client);
        source.close();
        assertThat(result(next)).isNull();
    }

    @Test
    void anEventPastTheLimitFailsAfterThoseBeforeIt() throws Exception {
        EventSource source = events(replying(STREAM + "|data: a||" + "data: 123456789|".repeat(20))
                        .maxBodyBytes(100))
                .reconnecting();
        assertThat(source.next()).isEqualTo(Event.of("a"));
        assertThat(failure(Kind.TOO_LARGE, source::next)).hasMessageContaining("100 bytes (maxBodyBytes)");
    }
}
