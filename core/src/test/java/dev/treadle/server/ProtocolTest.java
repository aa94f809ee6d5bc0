package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.staysTrue;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Tunnel;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.tls.TestAuthority;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How a connection is given to a {@link Protocol}. {@link TunnelTest} has what follows. */
class ProtocolTest {
    private static final char SETTINGS_FRAME = 4;

    @RegisterExtension
    final Servers servers = new Servers();

    /** Says its name, and then all that it was sent. */
    private static Tunnel.Handler named(String name) {
        return tunnel -> {
            tunnel.output().write(name.getBytes(ISO_8859_1));
            tunnel.output().flush();
            tunnel.input().transferTo(tunnel.output());
        };
    }

    private static Protocol startingWith(String prefix, String name) {
        return Protocol.startingWith(prefix.getBytes(ISO_8859_1), named(name));
    }

    private String answerTo(Server server, String text) throws IOException {
        return servers.connect(server).send(text).halfClose().readToEnd();
    }

    @Test
    void theFirstPrefixThatMatchesWinsAndIsReadLikeTheRest() throws Exception {
        Server server = servers.start(
                Servers.plain().protocol(startingWith("abc", "1:")).protocol(startingWith("a", "2:")));

        assertThat(answerTo(server, "abcd")).isEqualTo("1:abcd");
        assertThat(answerTo(server, "abd")).isEqualTo("2:abd");
        assertThat(answerTo(server, "ab")).isEqualTo("2:ab");
    }

    @Test
    void bytesThatMayStillBecomeAPrefixWaitAndThenGoEitherWay() throws Exception {
        Server server = servers.start(Servers.plain().protocol(startingWith("GEM", "1:")));
        Wire other = servers.connect(server).send("GE");
        Wire http = servers.connect(server).send("GE");
        staysTrue(() -> other.isSilent() && http.isSilent());

        assertThat(other.send("M").halfClose().readToEnd()).isEqualTo("1:GEM");
        assertThat(http.send("T /hello HTTP/1.1|Host: test||").read().body()).isEqualTo("hello");
        assertThat(http.send("GEM||").readLast().status()).isEqualTo(400);
    }

    @Test
    void http2ByPriorKnowledgeGoesOnBesideIt() throws Exception {
        Wire wire = servers.connect(Servers.plain().protocol(startingWith("PRINT", "1:")));

        assertThat(wire.send(Frames.PREFACE).take(9).charAt(3)).isEqualTo(SETTINGS_FRAME);
    }

    @Test
    void silenceAndHalfAPrefixBothTimeOut() throws Exception {
        Duration brief = Duration.ofMillis(100);
        Server quick = servers.start(
                Servers.plain().protocol(startingWith("GEM", "1:")).idleTimeout(brief));
        servers.connect(quick).assertClosed();

        Wire half = servers.connect(
                Servers.plain().protocol(startingWith("GEM", "1:")).headTimeout(brief));
        assertThat(half.send("GE").readLast().status()).isEqualTo(408);
    }

    @Test
    void alpnChoosesAheadOfHttpAndLetsTheServerSpeakFirst() throws Exception {
        TestAuthority authority = TestAuthority.create();
        Server server = servers.start(Servers.plain()
                .tls(authority.issue("localhost").tls().build())
                .protocol(Protocol.negotiatedAs("mine", named("hi"))));
        TlsPeer both = new TlsPeer(
                servers.connect(server),
                TlsPeer.engine(authority.clientContext(), "TLSv1.3", "localhost", "h2", "mine"));
        TlsPeer http = new TlsPeer(
                servers.connect(server), TlsPeer.engine(authority.clientContext(), "TLSv1.3", "localhost", "http/1.1"));

        assertThat(both.handshake().wire.take(2)).isEqualTo("hi");
        http.handshake().wire.assertReusable();
    }

    @Test
    void aConnectionPastMaxStreamsIsReset() throws Exception {
        Server server =
                servers.start(Servers.plain().protocol(startingWith("#", "1:")).maxStreams(1));
        Wire first = servers.connect(server).send("#");
        first.take(2);

        assertThatThrownBy(servers.connect(server).send("#")::readToEnd).isInstanceOf(SocketException.class);
        first.close();
        eventually().until(() -> server.streams().running() == 0);
        assertThat(answerTo(server, "#")).isEqualTo("1:#");
    }

    @Test
    void aProtocolThatCouldNotWorkIsRefusedBeforeTheStart() {
        assertThatIllegalArgumentException().isThrownBy(() -> startingWith("", ""));
        assertThatIllegalArgumentException().isThrownBy(() -> Protocol.negotiatedAs("h2", named("")));
        assertThatIllegalStateException()
                .isThrownBy(Servers.plain().protocol(Protocol.negotiatedAs("mine", named("")))::start)
                .withMessageContaining("needs TLS");
    }
}
