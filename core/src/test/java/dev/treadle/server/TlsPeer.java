package dev.treadle.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLParameters;

/**
 * Puts a TLS client under a {@link Wire}, for one thread, with a say in when each byte leaves. An end of the input with
 * no {@code close_notify} is an {@link EOFException}.
 */
final class TlsPeer {
    private static final int HEADER_BYTES = 5;

    final Wire wire;
    final SSLEngine engine;

    /** The socket, below TLS. */
    final OutputStream raw;

    private final InputStream records;
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();
    private final ByteBuffer plain = ByteBuffer.allocate(64 * 1024).flip();
    private final ByteBuffer sealed = ByteBuffer.allocate(64 * 1024);

    TlsPeer(Wire wire, SSLEngine engine) {
        this.wire = wire;
        this.engine = engine;
        this.raw = wire.output();
        this.records = wire.input();
        wire.through(new Input(), new Output());
    }

    static SSLEngine engine(SSLContext context, String version, String host, String... alpn) {
        SSLEngine engine = context.createSSLEngine(host, 443);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setProtocols(new String[] {version});
        parameters.setServerNames(List.of(new SNIHostName(host)));
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        parameters.setApplicationProtocols(alpn);
        engine.setSSLParameters(parameters);
        return engine;
    }

    /** Runs a handshake, or in TLS 1.3 later a key update. What it sends last is held until the next read or write. */
    TlsPeer handshake() throws IOException {
        engine.beginHandshake();
        while (advance() == HandshakeStatus.NEED_UNWRAP) {
            readRecord();
        }
        return this;
    }

    /** Returns the first flight of a handshake, without sending it. */
    byte[] hello() throws IOException {
        engine.beginHandshake();
        advance();
        return seal("");
    }

    /** Returns what is held and then the records for some text, with {@code |} for CRLF, without sending them. */
    byte[] seal(String text) throws IOException {
        wrap(ByteBuffer.wrap(text.replace("|", "\r\n").getBytes(ISO_8859_1)));
        byte[] bytes = held.toByteArray();
        held.reset();
        return bytes;
    }

    void flush() throws IOException {
        if (held.size() > 0) {
            raw.write(seal(""));
        }
    }

    /** Says {@code close_notify}, and leaves the socket open. */
    void closeNotify() throws IOException {
        engine.closeOutbound();
        advance();
        flush();
    }

    X509Certificate serverCertificate() throws IOException {
        return (X509Certificate) engine.getSession().getPeerCertificates()[0];
    }

    private HandshakeStatus advance() throws IOException {
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> wrapOne(ByteBuffer.allocate(0));
                case HandshakeStatus other -> {
                    return other;
                }
            }
        }
    }

    private void wrap(ByteBuffer content) throws IOException {
        while (content.hasRemaining()) {
            if (wrapOne(content) == 0) {
                throw new IOException("the session is closed");
            }
        }
    }

    private int wrapOne(ByteBuffer content) throws IOException {
        int count = engine.wrap(content, sealed.clear()).bytesProduced();
        held.write(sealed.array(), 0, count);
        return count;
    }

    private void readRecord() throws IOException {
        flush();
        ByteBuffer header = ByteBuffer.wrap(readExactly(HEADER_BYTES));
        byte[] content = readExactly(header.getChar(3));
        ByteBuffer record = ByteBuffer.allocate(HEADER_BYTES + content.length);
        engine.unwrap(record.put(header).put(content).flip(), plain.clear());
        plain.flip();
    }

    private byte[] readExactly(int count) throws IOException {
        byte[] bytes = records.readNBytes(count);
        if (bytes.length < count) {
            throw new EOFException("closed with no close_notify");
        }
        return bytes;
    }

    private final class Input extends InputStream {
        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int offset, int count) throws IOException {
            while (count > 0 && !plain.hasRemaining()) {
                if (engine.isInboundDone()) {
                    return -1;
                }
                readRecord();
            }
            int taken = Math.min(count, plain.remaining());
            plain.get(into, offset, taken);
            return taken;
        }
    }

    private final class Output extends OutputStream {
        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int count) throws IOException {
            wrap(ByteBuffer.wrap(bytes, offset, count));
            TlsPeer.this.flush();
        }
    }
}
