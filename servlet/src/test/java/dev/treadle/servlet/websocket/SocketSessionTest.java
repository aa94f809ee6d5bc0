package dev.treadle.servlet.websocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.websocket.CloseReason;
import jakarta.websocket.CloseReason.CloseCodes;
import jakarta.websocket.EncodeException;
import jakarta.websocket.MessageHandler;
import jakarta.websocket.PongMessage;
import jakarta.websocket.RemoteEndpoint;
import jakarta.websocket.SendResult;
import jakarta.websocket.Session;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An open session: its handlers, remotes, limits and ends. */
class SocketSessionTest {
    @RegisterExtension
    final Site site = new Site();

    private static void noteText(Session session) {
        session.addMessageHandler(String.class, (MessageHandler.Whole<String>) Site::note);
    }

    @Test
    void aHandlersTypeIsReadFromItsClassAndEachKindHasOneHandler() throws Exception {
        Peer peer = site.open(_ -> {});
        Session session = site.session();
        MessageHandler parts = new MessageHandler.Partial<String>() {
            @Override
            public void onMessage(String part, boolean last) {
                Site.note(part + " " + last);
            }
        };
        session.addMessageHandler(parts);
        assertThatIllegalStateException().isThrownBy(() -> noteText(session));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> session.addMessageHandler((MessageHandler.Whole<byte[]>) Site::note))
                .withMessageContaining("lambda");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> session.addMessageHandler(URI.class, (MessageHandler.Whole<URI>) Site::note))
                .withMessageContaining("no decoder");
        Site.result(peer.sendBinary("dropped").socket.sendText("a", false));
        peer.send("b");
        assertThat(Site.event()).isEqualTo("ab true");
        assertThat(session.getMessageHandlers()).containsExactly(parts);
        session.removeMessageHandler(parts);
        noteText(session);
        peer.send("c");
        assertThat(Site.event()).isEqualTo("c");
    }

    @Test
    void theBasicRemoteSendsWholesPartsStreamsAndObjects() throws Exception {
        Peer peer = site.open(_ -> {});
        RemoteEndpoint.Basic remote = site.session().getBasicRemote();
        remote.sendText("a\ud83d", false);
        assertThatIllegalStateException().isThrownBy(() -> remote.sendText("between"));
        remote.sendText("\ude00", true);
        remote.sendBinary(Peer.bytes("b"), false);
        remote.sendBinary(Peer.bytes("c"), true);
        remote.getSendWriter().close();
        try (Writer writer = remote.getSendWriter()) {
            writer.append("é".repeat(20_000)).append('!');
        }
        try (OutputStream out = remote.getSendStream()) {
            out.write('d');
            out.flush();
            out.write('e');
        }
        remote.sendObject(1.5);
        assertThatThrownBy(() -> remote.sendObject(List.of())).isInstanceOf(EncodeException.class);
        assertThatIllegalArgumentException().isThrownBy(() -> remote.sendText(null));
        remote.sendPong(Peer.bytes("f"));
        for (String expected : List.of("a😀", "binary bc", "é".repeat(20_000) + "!", "binary de", "1.5", "pong f")) {
            assertThat(peer.next()).isEqualTo(expected);
        }
    }

    @Test
    void theAnswerToAPingReachesThePongHandler() throws Exception {
        site.open(session ->
                session.addMessageHandler(PongMessage.class, pong -> Site.note(Peer.text(pong.getApplicationData()))));
        site.session().getAsyncRemote().sendPing(Peer.bytes("there?"));
        assertThat(Site.event()).isEqualTo("there?");
    }

    @Test
    void asyncSendsABlockingSendAndTheCloseLeaveInOrder() throws Exception {
        Peer peer = site.open(_ -> {});
        Session session = site.session();
        for (int i = 0; i < 500; i++) {
            if (i % 100 == 50) {
                session.getBasicRemote().sendObject(i);
            } else {
                session.getAsyncRemote().sendObject(i, _ -> {});
            }
        }
        CompletableFuture<SendResult> last = new CompletableFuture<>();
        session.getAsyncRemote().sendBinary(Peer.bytes("last"), last::complete);
        session.close(new CloseReason(() -> 4000, "done"));
        assertThat(session.isOpen()).isFalse();
        assertThatIOException().isThrownBy(() -> session.getBasicRemote().sendText("late"));
        assertThatThrownBy(() -> Site.result(session.getAsyncRemote().sendText("late")))
                .hasCauseInstanceOf(IOException.class);
        for (int i = 0; i < 500; i++) {
            assertThat(peer.next()).isEqualTo(Integer.toString(i));
        }
        assertThat(peer.next()).isEqualTo("binary last");
        assertThat(peer.next()).isEqualTo("closed 4000 done");
        assertThat(Site.result(last).isOK()).isTrue();
        assertThat(Site.result(last).getSession()).isSameAs(session);
        assertThat(Site.event()).isEqualTo("closed 4000");
    }

    @Test
    void theQueueForAPeerThatDoesNotReadIsBounded() throws Exception {
        site.start().container.addEndpoint(site.probe("/probe", _ -> {}).build());
        try (Socket _ = site.dial("/probe")) {
            RemoteEndpoint.Async remote = site.session().getAsyncRemote();
            BlockingQueue<SendResult> failures = new LinkedBlockingQueue<>();
            for (int i = 0; i < 48; i++) {
                remote.sendBinary(ByteBuffer.allocate(1 << 20), result -> {
                    if (!result.isOK()) {
                        failures.add(result);
                    }
                });
            }
            assertThat(Site.take(failures).getException()).hasMessageContaining("not keeping up");
        }
    }

    @Test
    void aSendThatTimesOutEndsTheSession() throws Exception {
        site.start().container.addEndpoint(site.probe("/probe", _ -> {}).build());
        site.container.setAsyncSendTimeout(50);
        try (Socket _ = site.dial("/probe")) {
            Future<Void> send = site.session().getAsyncRemote().sendBinary(ByteBuffer.allocate(32 << 20));
            assertThatThrownBy(() -> Site.result(send)).hasCauseInstanceOf(SocketTimeoutException.class);
            assertThat(Site.event()).isEqualTo("closed 1006");
        }
    }

    @Test
    void theTextBufferCountsCharsAndPastItTheCloseIs1009() throws Exception {
        site.start()
                .container
                .addEndpoint(site.probe("/probe", SocketSessionTest::noteText).build());
        site.container.setDefaultMaxTextMessageBufferSize(4);
        site.container.setDefaultMaxBinaryMessageBufferSize(4);
        for (String tooLong : List.of("12345", "x".repeat(100))) {
            Peer peer = site.connect("/probe").send("€€€€");
            assertThat(Site.event()).isEqualTo("€€€€");
            assertThat(peer.send(tooLong).next()).startsWith("closed 1009");
            assertThat(Site.event()).isEqualTo("closed 1009");
        }
    }

    @Test
    void theBufferDoesNotLimitAPartialHandler() throws Exception {
        Peer peer = site.open(session -> {
            session.setMaxTextMessageBufferSize(4);
            session.setMaxBinaryMessageBufferSize(4);
            session.addMessageHandler(byte[].class, (part, _) -> Site.note(part.length));
        });
        peer.sendBinary("x".repeat(100));
        assertThat(Site.event()).isEqualTo(100);
    }

    @Test
    void anIdleSessionClosesWith1001AndItsEndpointHears1006() throws Exception {
        assertThat(site.open(session -> session.setMaxIdleTimeout(1)).next()).startsWith("closed 1001 idle");
        assertThat(Site.event()).isEqualTo("closed 1006");
    }

    @Test
    void openSessionsAreThoseOfTheSameEndpoint() throws Exception {
        Peer leaving = site.open(_ -> {});
        Session first = site.session();
        site.connect("/probe");
        Session second = site.session();
        site.container.addEndpoint(site.probe("/other", _ -> {}).build());
        site.connect("/other");
        site.session();
        assertThat(first.getOpenSessions()).containsExactlyInAnyOrder(first, second);
        assertThat(first.getId()).isNotEqualTo(second.getId());
        leaving.socket.abort();
        assertThat(Site.event()).isEqualTo("closed 1006");
        assertThat(second.getOpenSessions()).containsExactly(second);
    }

    @Test
    void aCodeThatCannotBeSentBecomes1002() throws Exception {
        Peer peer = site.open(_ -> {});
        site.session().close(new CloseReason(CloseCodes.CLOSED_ABNORMALLY, "odd"));
        assertThat(peer.next()).isEqualTo("closed 1002 odd");
    }

    @Test
    void anExceptionInOnOpenIsReportedAndClosesWith1011() throws Exception {
        RuntimeException failure = new IllegalStateException("expected");
        Peer peer = site.open(_ -> {
            throw failure;
        });
        assertThat(peer.next()).isEqualTo("closed 1011");
        assertThat(Site.event()).isSameAs(failure);
        assertThat(Site.event()).isEqualTo("closed 1011");
    }

    @Test
    void theServersStopClosesWith1001() throws Exception {
        Peer peer = site.open(_ -> {});
        site.session();
        site.server.close();
        assertThat(peer.next()).isEqualTo("closed 1001");
        assertThat(Site.event()).isEqualTo("closed 1001");
    }

    @Test
    void theApplicationsEndClosesWith1001() throws Exception {
        Peer peer = site.open(_ -> {});
        site.session();
        site.servlets.close();
        assertThat(peer.next()).isEqualTo("closed 1001");
        assertThat(Site.event()).isEqualTo("closed 1001");
    }
}
