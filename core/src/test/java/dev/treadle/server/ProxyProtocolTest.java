package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.staysTrue;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Response;
import dev.treadle.tls.TestAuthority;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The addresses here are from RFC 5737, and are only ever text. */
class ProxyProtocolTest {
    private static final String V1 = "PROXY TCP4 192.0.2.1 192.0.2.2 1000 443\r\n";
    private static final String V2 = binary("21 11 000c c0000201 c0000202 03e8 01bb");
    private static final String ADDRESSES = "/192.0.2.1:1000 /192.0.2.2:443";

    static final List<String> HEADERS = List.of(V1, V2);

    @RegisterExtension
    final Servers servers = new Servers();

    private static String binary(String hex) {
        return "\r\n\r\n\0\r\nQUIT\n" + new String(HexFormat.of().parseHex(hex.replace(" ", "")), ISO_8859_1);
    }

    private static ServerBuilder telling() {
        return Servers.serving(request -> Response.text(request.remoteAddress().orElseThrow() + " "
                + request.localAddress().orElseThrow()));
    }

    @ParameterizedTest(name = "version {index}")
    @FieldSource("HEADERS")
    void everyRequestOfTheConnectionShowsTheHeadersAddresses(String header) throws Exception {
        Wire wire = servers.connect(telling().proxyProtocol());

        assertThat(wire.send(header + Wire.head("GET /")).read().body()).isEqualTo(ADDRESSES);
        assertThat(wire.get("/").body()).isEqualTo(ADDRESSES);
        assertThat(wire.send(header + Wire.head("GET /")).readLast().status()).isEqualTo(400);
    }

    @ParameterizedTest(name = "version {index}")
    @FieldSource("HEADERS")
    void aHeaderCanComeInPartsAndAheadOfItsRequest(String header) throws Exception {
        Wire wire = servers.connect(telling().proxyProtocol());

        staysTrue(wire.send(header.substring(0, 20))::isSilent);
        staysTrue(wire.send(header.substring(20))::isSilent);

        assertThat(wire.get("/").body()).isEqualTo(ADDRESSES);
    }

    @ParameterizedTest(name = "version {index}")
    @FieldSource("HEADERS")
    void theHeaderComesBeforeTls(String header) throws Exception {
        TestAuthority authority = TestAuthority.create();
        Server server = servers.start(
                telling().proxyProtocol().tls(authority.issue("localhost").tls().build()));

        for (boolean together : List.of(true, false)) {
            Wire wire = servers.connect(server);
            TlsPeer peer = new TlsPeer(wire, TlsPeer.engine(authority.clientContext(), "TLSv1.3", "localhost"));
            String hello = together ? new String(peer.hello(), ISO_8859_1) : "";
            peer.raw.write((header + hello).getBytes(ISO_8859_1));

            assertThat(peer.handshake().wire.get("/").body()).isEqualTo(ADDRESSES);
        }
    }

    @Test
    void anotherProtocolStartsAfterTheHeader() throws Exception {
        Wire wire = servers.connect(telling()
                .proxyProtocol()
                .protocol(Protocol.startingWith(
                        new byte[] {'#'},
                        tunnel -> tunnel.output()
                                .write(tunnel.remoteAddress().toString().getBytes(ISO_8859_1)))));

        assertThat(wire.send(V1 + "#").readToEnd()).isEqualTo("/192.0.2.1:1000");
    }

    @Test
    void aProxysOwnConnectionKeepsItsAddresses() throws Exception {
        Server server = servers.start(telling().proxyProtocol());

        for (String header : List.of("PROXY UNKNOWN\r\n", binary("20 00 0000"))) {
            Wire wire = servers.connect(server).send(header);
            assertThat(wire.get("/").body()).startsWith(wire.localAddress() + " ");
        }
    }

    @Test
    void aMissingBadOrUnfinishedHeaderIsClosedWithNoReply() throws Exception {
        Server server = servers.start(telling().proxyProtocol());

        for (String header : List.of("", "PROXY TCP4 nonsense\r\n", binary("31 11 0000"))) {
            servers.connect(server).send(header).request("GET /").assertClosed();
        }
        // The longest there is, so that it takes part of the budget.
        servers.connect(server)
                .send(binary("21 11 ffff") + "x".repeat(60_000))
                .halfClose()
                .assertClosed();
        eventually().until(() -> server.bufferedBytes() == 0);
    }

    @Test
    void aHeaderThatStallsIsClosedAtTheHandshakeTimeout() throws Exception {
        Server server = servers.start(telling().proxyProtocol().handshakeTimeout(Duration.ofMillis(300)));
        Wire silent = servers.connect(server);

        servers.connect(server).send("PROXY ").assertClosed();
        silent.assertClosed();
    }

    @ParameterizedTest(name = "version {index}")
    @FieldSource("HEADERS")
    void itIsOffUnlessAskedFor(String header) throws Exception {
        Wire wire = servers.connect(telling());

        assertThat(wire.send(header + Wire.head("GET /")).readLast().status()).isEqualTo(400);
    }
}
