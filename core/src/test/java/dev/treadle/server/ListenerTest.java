package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Wire.letters;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.UnixOperatingSystemMXBean;
import dev.treadle.http.Body;
import dev.treadle.http.Response;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenerTest {
    /** Not the pools and the alarm, which the process shares and which end by themselves when idle. */
    private static final String SERVER_THREADS = "treadle-(request|loop-.*|clock|server|watchdog|sweep)";

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    private static ServerBuilder on(Listener listener) {
        return Server.builder().listener(listener).handler(Servers.routes().build());
    }

    @Test
    void theDefaultHostIsLoopbackAndTheStartUpLineSaysSo() throws Exception {
        Server server = servers.start(Servers.plain());
        assertThat(server.port()).isPositive();
        assertThat(server.uri()).hasToString("http://127.0.0.1:" + server.port());
        assertThat(((InetSocketAddress) server.addresses().getFirst())
                        .getAddress()
                        .isLoopbackAddress())
                .isTrue();
        servers.log.awaitLine(server.uri().toString(), "loopback", "host");
    }

    @Test
    void eachListenerServesItsOwnHandlerOrTheServers() throws Exception {
        Server server = servers.start(Servers.plain()
                .listener(Listener.tcp("127.0.0.1", 0).withHandler(_ -> Response.text("admin")))
                .listener(Listener.unix(folder.resolve("s"))));
        List<String> bodies = new ArrayList<>();
        for (SocketAddress address : server.addresses()) {
            bodies.add(servers.connect(address).get("/hello").body());
        }
        assertThat(bodies).containsExactly("hello", "admin", "hello");
    }

    @Test
    void aRequestKnowsBothEndsOfItsConnection() throws Exception {
        Server server = servers.start(Servers.serving(request -> Response.text(request.remoteAddress()
                        .orElseThrow() + " " + request.localAddress().orElseThrow())));
        Wire wire = servers.connect(server);
        assertThat(wire.get("/").body())
                .isEqualTo(wire.localAddress() + " " + server.addresses().getFirst());
    }

    @ParameterizedTest
    @ValueSource(strings = {"::1", "[::1]"})
    void anIpv6AddressIsServed(String host) throws Exception {
        InetAddress loopback = InetAddress.ofLiteral("::1");
        assumeTrue(NetworkInterface.getByInetAddress(loopback) != null, "no IPv6 loopback");
        Server server = servers.start(Servers.plain().host(host));
        assertThat(InetAddress.ofLiteral(server.uri().getHost())).isEqualTo(loopback);
        servers.connect(new InetSocketAddress(loopback, server.uri().getPort())).assertReusable();
    }

    @Test
    void aUnixSocketCarriesFilesAndIsRemovedByTheStop() throws Exception {
        Path socket = folder.resolve("s");
        Path file = Files.writeString(folder.resolve("file"), letters(1 << 20, 5));
        Server server = servers.start(on(Listener.unix(socket).withHandler(_ -> Response.ok(Body.of(file)))));
        assertThat(server.addresses()).containsExactly(UnixDomainSocketAddress.of(socket));
        assertThat(servers.connect(server).get("/").body()).isEqualTo(Files.readString(file));
        server.close();
        assertThat(socket).doesNotExist();
    }

    @Test
    void aStaleSocketFileIsReplaced() throws Exception {
        Path socket = folder.resolve("s");
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket))
                .close();
        assertThat(socket).exists();
        servers.connect(on(Listener.unix(socket))).assertReusable();
    }

    @Test
    void aLiveSocketFileIsLeftToItsOwner() throws Exception {
        Path socket = folder.resolve("s");
        Server owner = servers.start(on(Listener.unix(socket)));
        assertThatThrownBy(() -> servers.start(on(Listener.unix(socket))))
                .isInstanceOf(BindException.class)
                .hasMessageContaining(socket.toString());
        servers.connect(owner).assertReusable();
    }

    @Test
    void aFileThatIsNotASocketIsNeverDeleted() throws Exception {
        Path file = Files.writeString(folder.resolve("s"), "precious");
        assertThatThrownBy(() -> servers.start(on(Listener.unix(file)))).isInstanceOf(BindException.class);
        assertThat(file).hasContent("precious");
    }

    @Test
    void aTakenPortSaysSo() throws Exception {
        Server owner = servers.start(Servers.plain());
        assertThatThrownBy(() -> servers.start(Servers.plain().port(owner.port())))
                .isInstanceOf(BindException.class)
                .hasMessageContainingAll("127.0.0.1:" + owner.port(), "in use");
        servers.connect(owner).assertReusable();
    }

    @Test
    void aPortCanBeUsedAgainRightAfterAStop() throws Exception {
        Server first = servers.start(Servers.plain());
        servers.connect(first).assertReusable();
        first.close();
        servers.connect(Servers.plain().port(first.port())).assertReusable();
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aFailedStartLeavesNothingOpen() throws Exception {
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        Path socket = folder.resolve("s");
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            ServerBuilder builder = Servers.plain()
                    .listener(Listener.unix(socket))
                    .listener(Listener.tcp("127.0.0.1", taken.getLocalPort()));
            long descriptors = system.getOpenFileDescriptorCount();
            for (int i = 0; i < 30; i++) {
                assertThatThrownBy(builder::start).isInstanceOf(BindException.class);
                assertThat(socket).doesNotExist();
            }
            assertThat(system.getOpenFileDescriptorCount()).isLessThan(descriptors + 15);
        }
        eventually().untilAsserted(() -> assertThat(threads(SERVER_THREADS)).isZero());
    }

    @Test
    void aListenerWithNoHandlerFailsTheStart() {
        assertThatThrownBy(() -> servers.start(Server.builder().port(0)))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("handler");
    }

    @Test
    void anIdleConnectionHoldsNoThreadAndAStoppedServerNone() throws Exception {
        CountDownLatch arrived = new CountDownLatch(200);
        CountDownLatch release = new CountDownLatch(1);
        Server server = servers.start(Servers.serving(_ -> {
            arrived.countDown();
            pass(release);
            return Response.text("");
        }));
        long before = threads(".*");
        for (int i = 0; i < 200; i++) {
            servers.connect(server).request("GET /");
        }
        pass(arrived);
        assertThat(threads("treadle-request")).as("while busy").isGreaterThanOrEqualTo(200);
        release.countDown();
        eventually().untilAsserted(() -> assertThat(threads("treadle-request")).isZero());
        assertThat(threads(".*")).isLessThan(before + 100);
        assertThat(server.connectionCount()).isEqualTo(200);
        server.close();
        eventually().untilAsserted(() -> assertThat(threads(SERVER_THREADS)).isZero());
    }

    /** Counts threads by a pattern of their name. Only a dump lists the virtual ones. */
    private long threads(String name) throws IOException {
        Path dump = folder.resolve("threads");
        Files.deleteIfExists(dump);
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        return Files.readAllLines(dump).stream()
                .filter(Pattern.compile("^#\\d+ \"" + name + '"').asPredicate())
                .count();
    }
}
