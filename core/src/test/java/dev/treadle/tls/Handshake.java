package dev.treadle.tls;

import java.nio.ByteBuffer;
import java.security.cert.Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;

/** A finished handshake between two engines in memory, session tickets included. */
record Handshake(SSLEngine client, SSLEngine server) {
    private static final int BUFFER_BYTES = 1 << 16;

    static Handshake between(Tls client, String host, Tls server) throws SSLException {
        return between(client.newClientEngine(host, 443), server.newServerEngine());
    }

    static Handshake between(SSLEngine client, SSLEngine server) throws SSLException {
        ByteBuffer toServer = ByteBuffer.allocate(BUFFER_BYTES);
        ByteBuffer toClient = ByteBuffer.allocate(BUFFER_BYTES);
        ByteBuffer plain = ByteBuffer.allocate(BUFFER_BYTES);
        client.beginHandshake();
        server.beginHandshake();
        boolean moved = true;
        while (moved) {
            moved = step(client, toClient, toServer, plain);
            moved |= step(server, toServer, toClient, plain);
        }
        if (client.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING
                || server.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            throw new AssertionError("the handshake stalled");
        }
        return new Handshake(client, server);
    }

    private static boolean step(SSLEngine engine, ByteBuffer in, ByteBuffer out, ByteBuffer plain) throws SSLException {
        SSLEngineResult read = engine.unwrap(in.flip(), plain);
        in.compact();
        boolean worked = false;
        for (Runnable task; (task = engine.getDelegatedTask()) != null; worked = true) {
            task.run();
        }
        SSLEngineResult written = engine.wrap(ByteBuffer.allocate(0), out);
        return worked || read.bytesConsumed() > 0 || written.bytesProduced() > 0;
    }

    /** Marks the client's session, so that {@link #resumed} knows it again. */
    void mark() {
        client.getSession().putValue("marked", true);
    }

    boolean resumed() {
        return client.getSession().getValue("marked") != null;
    }

    List<Certificate> serverChain() throws SSLException {
        return List.of(client.getSession().getPeerCertificates());
    }

    List<Certificate> clientChain() throws SSLException {
        return List.of(server.getSession().getPeerCertificates());
    }
}
