package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.web.Form;
import dev.treadle.web.FormLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a form holds on disk and in memory, and that every ending frees it. */
class FormLifecycleTest {
    private static final String TYPE = "Content-Type: multipart/form-data; boundary=b";
    private static final String FILE =
            "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n" + "x".repeat(20_000);
    private static final String END = "\r\n--b--\r\n";

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path temp;

    private Response read(Request request) throws IOException {
        return Response.text(""
                + Form.read(request, FormLimits.DEFAULTS.withTempFolder(temp).withSpillBytes(10))
                        .files()
                        .size());
    }

    /** Sends all of a form but its end. */
    private Wire begin(Server server) throws IOException {
        Wire wire = servers.connect(server)
                .request("POST /", TYPE, "Content-Length: " + (FILE.length() + END.length()))
                .send(FILE);
        eventually().untilAsserted(() -> assertThat(temp).isNotEmptyDirectory());
        return wire;
    }

    @AfterEach
    void nothingIsLeftOnDisk() {
        eventually().untilAsserted(() -> assertThat(temp).isEmptyDirectory());
    }

    @Test
    void aHandlerThatFailsLeavesNoFile() throws IOException {
        Wire wire = begin(servers.start(Servers.serving(request -> {
            throw new IllegalStateException(read(request).body().text());
        })));
        assertThat(wire.send(END).read().status()).isEqualTo(500);
        assertThat(servers.log.awaitError()).hasMessage("1");
    }

    @Test
    void aDisconnectLeavesNoFile() throws IOException {
        begin(servers.start(Servers.serving(this::read))).reset();
    }

    @Test
    void aDeadlineLeavesNoFile() throws IOException {
        assertThat(begin(servers.start(Servers.serving(this::read).deadline(Duration.ofSeconds(1))))
                        .read()
                        .status())
                .isEqualTo(504);
    }

    @Test
    void aStopLeavesNoFile() throws IOException {
        Server server = servers.start(Servers.serving(this::read));
        begin(server);
        server.stop(Duration.ZERO);
    }

    @Test
    void aFormCountsAgainstTheServersMemoryUntilItsRequestEnds() throws IOException {
        CountDownLatch gate = new CountDownLatch(1);
        Server server = servers.start(Servers.serving(request -> {
                    Response response = read(request);
                    pass(gate);
                    return response;
                })
                .maxBufferedBytes(8 << 20));

        Wire first = postField(server, 1_000_000);
        eventually().until(() -> server.bufferedBytes() >= 1_000_000);
        assertThat(postField(server, 9_000_000).read().status()).isEqualTo(503);
        servers.log.awaitLine("maxBufferedBytes");
        gate.countDown();
        assertThat(first.read().status()).isEqualTo(200);
        eventually().until(() -> server.bufferedBytes() == 0);
    }

    @Test
    void anUploadThatHasGoneToDiskHoldsOneBuffer() throws IOException {
        // The body is not from the connection, whose share of the count depends on how its bytes arrive.
        Body body = Body.of(FILE + "x".repeat(600_000) + END);
        CountDownLatch read = new CountDownLatch(1);
        CountDownLatch gate = new CountDownLatch(1);
        Server server = servers.start(Servers.serving(request -> {
            Response response = describe(request.withBody(body));
            read.countDown();
            pass(gate);
            return response;
        }));
        Wire wire = servers.connect(server).request("POST /", TYPE, "Content-Length: 0");

        eventually().until(() -> read.getCount() == 0);
        assertThat(server.bufferedBytes()).isBetween(240_000L, 400_000L);
        gate.countDown();
        assertThat(wire.read().body()).endsWith("on disk: 1");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 8191, 8192, 8193, 131_072, 262_143, 262_144, 262_145, 262_146, 524_290, 600_000})
    void aFileIsWholeAndOnDiskOnlyPastSpillBytes(int size) throws IOException {
        String content = "0123456".repeat(size / 7 + 1).substring(0, size);
        String body = "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n" + content + END;
        Wire wire = servers.connect(servers.start(Servers.serving(this::describe)))
                .request("POST /", TYPE, "Content-Length: " + body.length())
                .send(body);

        assertThat(wire.read().body()).isEqualTo(content.hashCode() + ", on disk: " + (size > 262_144 ? 1 : 0));
    }

    private Response describe(Request request) throws IOException {
        Form form = Form.read(request, FormLimits.DEFAULTS.withTempFolder(temp));
        try (var files = Files.list(temp)) {
            return Response.text(form.requiredFile("f").content().text().hashCode() + ", on disk: " + files.count());
        }
    }

    private Wire postField(Server server, int size) throws IOException {
        String body = "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n" + "x".repeat(size) + END;
        return servers.connect(server)
                .request("POST /", TYPE, "Content-Length: " + body.length())
                .send(body);
    }
}
