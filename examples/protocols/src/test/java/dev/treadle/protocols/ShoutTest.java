package dev.treadle.protocols;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.server.LocalConnection;
import dev.treadle.server.Server;
import dev.treadle.testing.ServerExtension;
import dev.treadle.tls.Tls;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ShoutTest {
    private static final String PASSWORD = "test-password";

    // RFC 9113 §6.
    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int SETTINGS = 4;
    private static final int END_STREAM = 1;
    private static final int END_HEADERS = 4;

    @RegisterExtension
    static final ServerExtension SHOUTING =
            ServerExtension.of(Shout.routes(), builder -> builder.protocol(Shout.BY_FIRST_BYTES));

    @Test
    void firstBytesChooseItAndHttpGoesOn(Server server) throws Exception {
        try (LocalConnection connection = server.connect()) {
            assertThat(converse("shout hello\nagain\n", connection)).isEqualTo("SHOUT HELLO\nAGAIN\n");
        }
        assertThat(server.connect().send(Request.get("/")).status()).isEqualTo(Status.OK);
    }

    @Test
    void alpnChoosesIt(@TempDir Path folder) throws Exception {
        Path keys = selfSigned(folder);
        Tls tls = Tls.builder().keyStore(keys, PASSWORD.toCharArray()).build();
        try (Server secure = Server.builder()
                        .port(0)
                        .tls(tls)
                        .protocol(Shout.BY_ALPN)
                        .handler(Shout.routes())
                        .start();
                SSLSocket socket =
                        (SSLSocket) trusting(keys).getSocketFactory().createSocket("127.0.0.1", secure.port())) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {"shout"});
            socket.setSSLParameters(parameters);

            write(socket.getOutputStream(), "hello\n");

            assertThat(read(socket.getInputStream(), 6)).isEqualTo("HELLO\n");
        }
    }

    @Test
    void http11UpgradesToIt(Server server) throws Exception {
        try (LocalConnection connection = server.connect()) {
            String request = "GET /shout HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\nUpgrade: shout\r\n\r\n";
            assertThat(converse(request + "hello\n", connection))
                    .startsWith("HTTP/1.1 101 ")
                    .endsWith("\r\n\r\nHELLO\n");
        }
        assertThat(server.connect().send(Request.get("/shout")).status()).isEqualTo(Status.UPGRADE_REQUIRED);
    }

    @Test
    void http2ConnectsToIt(Server server) throws Exception {
        try (LocalConnection connection = server.connect()) {
            String head = field(":method", "CONNECT")
                    + field(":protocol", "shout")
                    + field(":scheme", "http")
                    + field(":authority", "test")
                    + field(":path", "/shout");
            write(
                    connection.output(),
                    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
                            + frame(SETTINGS, 0, 0, "")
                            + frame(HEADERS, END_HEADERS, 1, head)
                            + frame(DATA, END_STREAM, 1, "hello\n"));

            assertThat(contentOfStream(new DataInputStream(connection.input()))).isEqualTo("HELLO\n");
        }
    }

    private static String converse(String text, LocalConnection connection) throws IOException {
        write(connection.output(), text);
        connection.output().close();
        return read(connection.input(), Integer.MAX_VALUE);
    }

    private static void write(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(ISO_8859_1));
    }

    private static String read(InputStream in, int count) throws IOException {
        return new String(in.readNBytes(count), ISO_8859_1);
    }

    /** A literal that is not indexed (RFC 7541 §6.2.2). */
    private static String field(String name, String value) {
        return "\0" + (char) name.length() + name + (char) value.length() + value;
    }

    private static String frame(int type, int flags, int stream, String payload) {
        ByteBuffer header = ByteBuffer.allocate(9);
        header.putInt(payload.length() << 8 | type).put((byte) flags).putInt(stream);
        return new String(header.array(), ISO_8859_1) + payload;
    }

    private static String contentOfStream(DataInputStream in) throws IOException {
        StringBuilder content = new StringBuilder();
        while (true) {
            int lengthAndType = in.readInt();
            int flags = in.readUnsignedByte();
            int stream = in.readInt();
            String payload = read(in, lengthAndType >>> 8);
            if (stream == 1 && (lengthAndType & 0xff) == DATA) {
                content.append(payload);
                if ((flags & END_STREAM) != 0) {
                    return content.toString();
                }
            }
        }
    }

    private static Path selfSigned(Path folder) throws Exception {
        Path keys = folder.resolve("keys.p12");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost"));
        command.addAll(List.of("-keystore", keys.toString(), "-storepass", PASSWORD));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = read(keytool.getInputStream(), Integer.MAX_VALUE);
        assertThat(keytool.waitFor()).as(output).isZero();
        return keys;
    }

    private static SSLContext trusting(Path keys) throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(KeyStore.getInstance(keys.toFile(), PASSWORD.toCharArray()));
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
