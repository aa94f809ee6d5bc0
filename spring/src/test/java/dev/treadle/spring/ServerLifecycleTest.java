package dev.treadle.spring;

import static dev.treadle.spring.BootServers.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.treadle.spring.BootServers.Answer;
import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import jakarta.servlet.AsyncContext;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.web.server.GracefulShutdownResult;
import org.springframework.boot.web.server.PortInUseException;

class ServerLifecycleTest {
    @RegisterExtension
    final BootServers servers = new BootServers();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CountDownLatch release = new CountDownLatch(1);
    private final CompletableFuture<GracefulShutdownResult> result = new CompletableFuture<>();
    private final Page held = (_, _) -> {
        entered.countDown();
        return release.await(30, TimeUnit.SECONDS);
    };

    private Future<Answer> inFlight(Running server) throws InterruptedException {
        FutureTask<Answer> reply = new FutureTask<>(() -> server.get("/"));
        Thread.startVirtualThread(reply);
        assertThat(entered.await(30, TimeUnit.SECONDS)).isTrue();
        return reply;
    }

    private static void assertRefused(int port) {
        assertThatExceptionOfType(ConnectException.class)
                .isThrownBy(() -> BootServers.connect(port).close());
    }

    @Test
    void aGracefulShutdownRefusesAtOnceAndWaitsForRequests() throws Exception {
        Running server = servers.start(held);
        int port = server.port();
        Future<Answer> reply = inFlight(server);
        server.web().shutDownGracefully(result::complete);
        assertRefused(port);
        assertThat(result).isNotDone();
        release.countDown();
        assertThat(reply.get().body()).isEqualTo("true");
        assertThat(result.get(30, TimeUnit.SECONDS)).isEqualTo(GracefulShutdownResult.IDLE);
    }

    @Test
    void itWaitsForAnAsynchronousRequestButNotForAnIdleConnection() throws Exception {
        CompletableFuture<AsyncContext> parked = new CompletableFuture<>();
        Running server = servers.start((request, _) -> {
            parked.complete(request.startAsync());
            entered.countDown();
            return null;
        });
        try (Socket idle = BootServers.connect(server.port())) {
            Future<Answer> reply = inFlight(server);
            server.web().shutDownGracefully(result::complete);
            idle.setSoTimeout(30_000);
            assertThat(idle.getInputStream().read()).isEqualTo(-1);
            assertThat(result).isNotDone();
            parked.get().getResponse().getWriter().print("late");
            parked.get().complete();
            assertThat(reply.get().body()).isEqualTo("late");
            assertThat(result.get(30, TimeUnit.SECONDS)).isEqualTo(GracefulShutdownResult.IDLE);
        }
    }

    @Test
    void aStopEndsTheWait() throws Exception {
        Running server = servers.start(held);
        Future<Answer> reply = inFlight(server);
        server.web().shutDownGracefully(result::complete);
        server.web().stop();
        assertThat(result.get(30, TimeUnit.SECONDS)).isEqualTo(GracefulShutdownResult.REQUESTS_ACTIVE);
        assertThatException().isThrownBy(reply::get).withCauseInstanceOf(IOException.class);
        release.countDown();
    }

    @Test
    void anImmediateShutdownDoesNotWait() {
        servers.start(HELLO, "server.shutdown=immediate").web().shutDownGracefully(result::complete);
        assertThat(result).isCompletedWithValue(GracefulShutdownResult.IMMEDIATE);
    }

    @Test
    void itCanBeStoppedAndStartedAndEitherTwice() throws Exception {
        Running server = servers.start(HELLO);
        int port = server.port();
        server.web().start();
        assertThat(server.port()).isEqualTo(port);
        server.web().stop();
        server.web().stop();
        assertThat(server.port()).isEqualTo(-1);
        assertRefused(port);
        server.web().start();
        assertThat(server.get("/").body()).isEqualTo("hello");
    }

    @Test
    void withNoPortItStillHoldsTheJvmUntilItIsDestroyed() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Running server = servers.start(HELLO, "server.port=-1");
        assertThat(server.port()).isEqualTo(-1);
        List<Thread> holders = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("treadle-keep-alive") && !before.contains(thread))
                .toList();
        assertThat(holders).hasSize(1).noneMatch(Thread::isDaemon);
        server.context().close();
        assertThat(holders.getFirst().join(Duration.ofSeconds(30))).isTrue();
    }

    @Test
    void aPortInUseIsNamed() {
        int taken = servers.start(HELLO).port();
        assertThatException()
                .isThrownBy(() -> servers.start(HELLO, "server.port=" + taken))
                .havingCause()
                .isInstanceOfSatisfying(
                        PortInUseException.class, e -> assertThat(e.getPort()).isEqualTo(taken));
        assertThatException()
                .isThrownBy(() -> servers.start(BootServers.customizing(factory -> factory.addPlainPort(taken)), HELLO))
                .havingCause()
                .isInstanceOfSatisfying(
                        PortInUseException.class, e -> assertThat(e.getPort()).isEqualTo(taken));
    }
}
