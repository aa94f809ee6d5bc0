package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ServerExtensionTest {
    private static final Handler PATH = request -> Response.text(request.path());
    private static final List<Server> seen = new CopyOnWriteArrayList<>();

    @RegisterExtension
    static final ServerExtension server = ServerExtension.of(PATH, builder -> builder.maxRequestLineBytes(100));

    @BeforeEach
    void forgetServers() {
        seen.clear();
    }

    @Test
    void servesOnAFreeLoopbackPort() throws IOException {
        assertThat(server.uri()).hasToString("http://127.0.0.1:" + server.port());
        assertThat(Samples.get(server.uri("/a/b?c=d"))).isEqualTo("/a/b");
    }

    @Test
    void theCustomizerSetsUpTheServer() {
        assertThatIOException()
                .isThrownBy(() -> Samples.get(server.uri("/" + "a".repeat(100))))
                .withMessageContaining("414");
    }

    @Test
    void aTargetIsKeptAsWrittenAndMustStartWithASlash() {
        assertThat(server.uri("//a/../b")).hasToString(server.uri() + "//a/../b");
        assertThatIllegalArgumentException().isThrownBy(() -> server.uri("a")).withMessageContaining("start with /");
    }

    @RepeatedTest(1)
    void resolvesServerAndUriParameters(Server running, URI uri) {
        assertThat(running).isSameAs(server.server());
        assertThat(uri).isEqualTo(server.uri());
    }

    @ParameterizedTest
    @ValueSource(strings = "/own")
    void leavesAParameterizedTestItsOwnUris(URI own, Server running) {
        assertThat(own).hasToString("/own");
        assertThat(running).isSameAs(server.server());
    }

    @Sample
    static class PerClass {
        @RegisterExtension
        static final ServerExtension shared = ServerExtension.of(PATH);

        @BeforeAll
        @AfterAll
        static void note(Server running) {
            assertThat(running.isReady()).isTrue();
            seen.add(running);
        }

        @Test
        void outer() {
            note(shared.server());
        }

        @Nested
        class Inner {
            @Test
            void inner() {
                note(shared.server());
            }
        }
    }

    @Test
    void aStaticFieldRunsOneServerForTheClassAndItsNestedClasses() {
        assertThat(Samples.run(PerClass.class).failed()).isEmpty();
        assertThat(seen).hasSize(4).containsOnly(seen.getFirst()).noneMatch(Server::isReady);
        assertThatIllegalStateException().isThrownBy(PerClass.shared::uri).withMessageContaining("not running");
    }

    @Sample
    static class PerMethod {
        @RegisterExtension
        final ServerExtension own = ServerExtension.of(PATH);

        @RepeatedTest(2)
        void serves() throws IOException {
            assertThat(Samples.get(own.uri("/a"))).isEqualTo("/a");
            seen.add(own.server());
        }
    }

    @Test
    void anInstanceFieldRunsAServerForEachTest() {
        assertThat(Samples.run(PerMethod.class).failed()).isEmpty();
        assertThat(Set.copyOf(seen)).hasSize(2).noneMatch(Server::isReady);
    }

    @Test
    void anUnregisteredExtensionSaysWhatItNeeds() {
        assertThatIllegalStateException()
                .isThrownBy(ServerExtension.of(PATH)::port)
                .withMessageContaining("@RegisterExtension");
    }

    @Sample
    static class BadSetting {
        @RegisterExtension
        final ServerExtension own = ServerExtension.of(PATH, builder -> builder.maxHeaderCount(0));

        @Test
        void neverRuns() {
            seen.add(own.server());
        }
    }

    @Test
    void aFailedStartFailsTheTestWithItsReason() {
        assertThat(Samples.run(BadSetting.class).failed().get("neverRuns"))
                .hasMessageContaining("maxHeaderCount")
                .hasNoSuppressedExceptions();
    }

    @Sample
    static class StuckRequest {
        static final CountDownLatch release = new CountDownLatch(1);
        final CountDownLatch entered = new CountDownLatch(1);

        @RegisterExtension
        final ServerExtension own = ServerExtension.of(request -> {
            request.cancellation().onCancel(release::countDown);
            entered.countDown();
            release.await();
            return Response.text("late");
        });

        @Test
        void leavesARequestRunning() throws Exception {
            try (Socket socket = new Socket(own.uri().getHost(), own.port())) {
                // A POST outlives its connection, so only the stop can cancel it.
                socket.getOutputStream().write("POST / HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(StandardCharsets.UTF_8));
                entered.await();
            }
        }
    }

    @Test
    void aRequestLeftRunningIsSoonCancelled() {
        long start = System.nanoTime();
        assertThat(Samples.run(StuckRequest.class).failed()).isEmpty();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(10));
        assertThat(StuckRequest.release.getCount()).isZero();
    }
}
