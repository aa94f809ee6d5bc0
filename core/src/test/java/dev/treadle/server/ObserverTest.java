package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Registration;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ObserverTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private final List<String> events = new CopyOnWriteArrayList<>();

    /** Notes each step, and fails at one of them. */
    private Observer noting(String name, String failingStep) {
        return new Observer() {
            private void note(String step) {
                events.add(name + " " + step);
                if (step.equals(failingStep)) {
                    throw new IllegalStateException(name + " " + step);
                }
            }

            @Override
            public Registration start() {
                note("start");
                return () -> note("stop");
            }

            @Override
            public Observation begin(Request request) {
                note("begin");
                return _ -> note("end");
            }
        };
    }

    @Test
    void theFirstObserverIsOutermostFromStartToStop() throws Exception {
        Server server = servers.start(Servers.plain()
                .onStart(started -> events.add("hook " + started.port()))
                .observer(noting("a", ""))
                .observer(noting("b", "")));
        servers.connect(server).get("/hello");
        server.close();
        assertThat(events)
                .containsExactly(
                        "a start",
                        "b start",
                        "hook " + server.port(),
                        "a begin",
                        "b begin",
                        "b end",
                        "a end",
                        "b stop",
                        "a stop");
    }

    @Test
    void aFailingObserverHarmsNeitherTheRequestNorTheOthersNorTheStop() throws Exception {
        Server server = servers.start(Servers.plain()
                .observer(noting("a", ""))
                .observer(noting("b", "begin"))
                .observer(noting("c", "end"))
                .observer(noting("d", "stop")));
        assertThat(servers.connect(server).get("/hello").body()).isEqualTo("hello");
        server.shutdown();
        result(inBackground(() -> {
            server.await();
            return null;
        }));
        assertThat(events).endsWith("d end", "c end", "a end", "d stop", "c stop", "b stop", "a stop");
        for (String failure : List.of("b begin", "c end", "d stop")) {
            assertThat(servers.log.awaitError()).hasMessage(failure);
        }
    }

    @Test
    void aStartThatFailsStopsWhatHadStartedAndFreesThePort() {
        assertThatThrownBy(Servers.plain().observer(noting("a", "")).observer(noting("b", "start"))::start)
                .hasMessage("b start");
        assertThat(events).containsExactly("a start", "b start", "a stop");

        AtomicReference<SocketAddress> bound = new AtomicReference<>();
        ServerBuilder failing = Servers.plain().observer(noting("c", "")).onStart(server -> {
            bound.set(server.addresses().getFirst());
            throw new IllegalStateException("hook");
        });
        assertThatThrownBy(failing::start).hasMessage("hook");
        assertThat(events).endsWith("c start", "c stop");
        eventually()
                .untilAsserted(() ->
                        assertThatThrownBy(() -> servers.connect(bound.get())).isInstanceOf(ConnectException.class));
    }

    @Test
    void aListenerOnPlatformThreadsIsNotObserved() throws Exception {
        Server server = servers.start(Servers.plain()
                .observer(noting("a", ""))
                .listener(Listener.tcp("127.0.0.1", 0).onPlatformThreads()));
        assertThat(servers.connect(server.addresses().getLast()).get("/hello").body())
                .isEqualTo("hello");
        server.close();
        assertThat(events).containsExactly("a start", "a stop");
    }
}
