package dev.treadle.servlet.websocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.Extension;
import jakarta.websocket.HandshakeResponse;
import jakarta.websocket.Session;
import jakarta.websocket.server.HandshakeRequest;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which request reaches which endpoint, and on what terms. */
class HandshakeTest {
    private static final String FOREIGN = "Origin: https://other.test";

    @RegisterExtension
    final Site site = new Site();

    @Test
    void aLiteralSegmentBeatsAVariableFromLeftToRight() throws Exception {
        site.start();
        for (String path : List.of("/a/{x}/c", "/a/b/c", "/a/{x}/{y}", "/{x}/d", "/b/{y}", "/")) {
            site.container.addEndpoint(site.probe(
                            path, session -> Site.note(path + " " + new TreeMap<>(session.getPathParameters())))
                    .build());
        }
        List<Object> seen = new ArrayList<>();
        for (String path : List.of("/a/b/c", "/a/d/c", "/a/b/e", "/b/d", "/")) {
            site.connect(path);
            seen.add(Site.event());
        }
        assertThat(seen)
                .containsExactly("/a/b/c {}", "/a/{x}/c {x=d}", "/a/{x}/{y} {x=b, y=e}", "/b/{y} {y=d}", "/ {}");
        assertThat(site.handshake("/b/")).startsWith("HTTP/1.1 404");
        assertThat(site.handshake("/a/b/c/")).startsWith("HTTP/1.1 404");
    }

    @Test
    void aMalformedOrEquivalentPathIsRefused() throws Exception {
        site.start().container.addEndpoint(site.probe("/a/{x}", _ -> {}).build());
        Map.of(
                        "/a/{y}",
                        "matches the same requests as",
                        "/a//b",
                        "no empty segment",
                        "/a/../b",
                        "dot segment",
                        "/a{x}",
                        "not a whole segment",
                        "/{x}/{x}",
                        "has {x} twice")
                .forEach((path, message) -> assertThatThrownBy(() -> site.container.addEndpoint(
                                site.probe(path, _ -> {}).build()))
                        .isInstanceOf(DeploymentException.class)
                        .hasMessageContaining(message));
    }

    @Test
    void aPageOfAnotherSiteIsRefusedUnlessItIsListed() throws Exception {
        site.start(context ->
                context.setInitParameter("treadle.websocket.allowed-origins", "https://a.test, https://b.test"));
        site.container.addEndpoint(site.probe("/probe", _ -> {}).build());
        assertThat(site.handshake("/probe", FOREIGN)).startsWith("HTTP/1.1 403");
        assertThat(site.handshake("/probe", "Origin: http://site.test")).startsWith("HTTP/1.1 101");
        assertThat(site.handshake("/probe", "Origin: https://b.test")).startsWith("HTTP/1.1 101");
    }

    public static class Teller extends Endpoint {
        @Override
        public void onOpen(Session session, EndpointConfig config) {
            Site.note(new TreeMap<>(session.getUserProperties()).toString());
        }
    }

    @Test
    void aConfiguratorChecksTheOriginAndModifiesOneSessionsHandshake() throws Exception {
        ServerEndpointConfig config = ServerEndpointConfig.Builder.create(Teller.class, "/tell")
                .configurator(new ServerEndpointConfig.Configurator() {
                    @Override
                    public boolean checkOrigin(String origin) {
                        return origin != null;
                    }

                    @Override
                    public void modifyHandshake(
                            ServerEndpointConfig own, HandshakeRequest request, HandshakeResponse response) {
                        own.getUserProperties().put("user", request.getHeaders().get("x-USER"));
                        own.getUserProperties().put("uri", request.getRequestURI());
                        response.getHeaders()
                                .put("X-Seen", request.getParameterMap().get("q"));
                    }
                })
                .build();
        config.getUserProperties().put("shared", 1);
        site.start().container.addEndpoint(config);
        assertThat(site.handshake("/tell")).startsWith("HTTP/1.1 403");
        assertThat(site.handshake("/tell?q=a|b", FOREIGN, "X-User: ann"))
                .startsWith("HTTP/1.1 101")
                .containsIgnoringCase("X-Seen: a|b");
        assertThat(Site.event()).isEqualTo("{shared=1, uri=ws://site.test/app/tell?q=a%7Cb, user=[ann]}");
        assertThat(config.getUserProperties()).containsOnlyKeys("shared");
    }

    @Test
    void aFaultyHandshakeIsRefusedBeforeAnEndpointIsMade() throws Exception {
        site.start().container.addEndpoint(site.probe("/probe", _ -> {}).build());
        assertThat(site.handshake("/probe", "Sec-WebSocket-Version: 8"))
                .startsWith("HTTP/1.1 426")
                .containsIgnoringCase("Sec-WebSocket-Version: 13");
    }

    @Test
    void theClientsFirstSupportedSubprotocolIsChosen() throws Exception {
        site.start()
                .container
                .addEndpoint(site.probe("/probe", _ -> {})
                        .subprotocols(List.of("v2", "v1"))
                        .build());
        assertThat(site.connect("/probe", builder -> builder.subprotocols("v0", "v1", "v2"))
                        .socket
                        .getSubprotocol())
                .isEqualTo("v1");
        assertThat(site.session().getNegotiatedSubprotocol()).isEqualTo("v1");
        site.connect("/probe", builder -> builder.subprotocols("v0"));
        assertThat(site.session().getNegotiatedSubprotocol()).isEmpty();
    }

    @Test
    void deflateIsAgreedWhenItIsOfferedOnValidTerms() throws Exception {
        site.start().container.addEndpoint(site.probe("/probe", _ -> {}).build());
        assertThat(site.handshake(
                        "/probe", "Sec-WebSocket-Extensions: other, permessage-deflate; client_max_window_bits"))
                .contains("permessage-deflate");
        assertThat(site.session().getNegotiatedExtensions())
                .extracting(Extension::getName)
                .containsExactly("permessage-deflate");
        assertThat(site.handshake("/probe", "Sec-WebSocket-Extensions: permessage-deflate; odd=1"))
                .doesNotContain("deflate");
        assertThat(site.session().getNegotiatedExtensions()).isEmpty();
    }

    @Test
    void aServletUpgradesAWrappedRequestFromAnyOriginAsSpringDoes() throws Exception {
        ServerEndpointConfig config = site.probe("/any", _ -> {})
                .subprotocols(Collections.singletonList(null))
                .build();
        site.start(context -> context.addServlet("upgrader", upgrader(config)).addMapping("/*"));
        assertThat(site.handshake("/x?q=1", FOREIGN, "Sec-WebSocket-Protocol: v1"))
                .startsWith("HTTP/1.1 101")
                .containsIgnoringCase("X-Before: kept")
                .doesNotContainIgnoringCase("Sec-WebSocket-Protocol");
        Session session = site.session();
        assertThat(session.getPathParameters()).isEqualTo(Map.of("id", "7"));
        assertThat(session.getRequestParameterMap()).isEqualTo(Map.of("id", List.of("7"), "q", List.of("1")));
        assertThat(session.getQueryString()).isEqualTo("q=1");
        assertThat(session.isSecure()).isFalse();
    }

    private HttpServlet upgrader(ServerEndpointConfig config) {
        return new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response)
                    throws IOException, ServletException {
                assertThat(Collections.list(request.getHeaderNames())).anyMatch("Sec-WebSocket-Key"::equalsIgnoreCase);
                assertThat(Collections.list(request.getHeaders("sec-websocket-key")))
                        .hasSize(1);
                try {
                    response.setHeader("X-Before", "kept");
                    site.container.upgradeHttpToWebSocket(
                            new HttpServletRequestWrapper(request), response, config, Map.of("id", "7"));
                    response.flushBuffer();
                } catch (DeploymentException e) {
                    throw new ServletException(e);
                }
            }
        };
    }

    @Test
    void theEndOfAnAuthenticatedHttpSessionClosesWith1008() throws Exception {
        BlockingQueue<HttpSession> logins = new LinkedBlockingQueue<>();
        site.start(context -> context.addFilter("login", (request, response, chain) -> {
                    logins.add(((HttpServletRequest) request).getSession());
                    chain.doFilter(
                            new HttpServletRequestWrapper((HttpServletRequest) request) {
                                @Override
                                public Principal getUserPrincipal() {
                                    return getQueryString() == null ? null : this::getQueryString;
                                }
                            },
                            response);
                })
                .addMappingForUrlPatterns(null, true, "/*"));
        site.container.addEndpoint(site.probe("/probe", _ -> {}).build());
        site.connect("/probe");
        Session anonymous = site.session();
        Peer ann = site.connect("/probe?ann");
        assertThat(site.session().getUserPrincipal().getName()).isEqualTo("ann");
        logins.forEach(HttpSession::invalidate);
        assertThat(ann.next()).startsWith("closed 1008");
        assertThat(Site.event()).isEqualTo("closed 1008");
        assertThat(anonymous.isOpen()).isTrue();
    }

    @Test
    void anEndpointServesHttp2sExtendedConnect() throws Exception {
        site.start(AnnotatedEndpointTest.Doubler.class);
        assertDoublesOverHttp2();
    }

    @Test
    void aServletThatInsistsOnAKeyAsSpringDoesUpgradesOverHttp2() throws Exception {
        ServerEndpointConfig config = ServerEndpointConfig.Builder.create(AnnotatedEndpointTest.Doubler.class, "/any")
                .build();
        site.start(context -> context.addServlet("upgrader", upgrader(config)).addMapping("/*"));
        assertDoublesOverHttp2();
    }

    private void assertDoublesOverHttp2() throws IOException {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        for (String field : List.of(
                ":method CONNECT",
                ":protocol websocket",
                ":scheme http",
                ":authority site.test",
                ":path /app/double",
                "sec-websocket-version 13")) {
            block.write(0); // A literal name and value follow.
            for (String text : field.split(" ", 2)) {
                block.write(text.length());
                block.writeBytes(text.getBytes(StandardCharsets.US_ASCII));
            }
        }
        try (Socket socket = site.socket()) {
            OutputStream out = socket.getOutputStream();
            out.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            out.write(frame(4, 0, 0, new byte[0]));
            out.write(frame(1, 4, 1, block.toByteArray()));
            out.write(frame(0, 0, 1, HexFormat.of().parseHex("81810000000034")));
            DataInputStream in = new DataInputStream(socket.getInputStream());
            String data = "";
            while (data.length() < 6) {
                int lengthAndType = in.readInt();
                in.skipNBytes(5);
                byte[] payload = in.readNBytes(lengthAndType >>> 8);
                data += (lengthAndType & 0xff) == 0 ? HexFormat.of().formatHex(payload) : "";
            }
            assertThat(data).isEqualTo("810138");
        }
    }

    private static byte[] frame(int type, int flags, int stream, byte[] payload) {
        return ByteBuffer.allocate(9 + payload.length)
                .putInt(payload.length << 8 | type)
                .put((byte) flags)
                .putInt(stream)
                .put(payload)
                .array();
    }

    @Test
    void theClientMethodsSayWhatToUseInstead() throws Exception {
        site.start();
        assertThatThrownBy(() -> site.container.connectToServer(Teller.class, site.uri("/")))
                .isInstanceOf(DeploymentException.class)
                .hasMessageContaining("Client.webSocket");
    }
}
