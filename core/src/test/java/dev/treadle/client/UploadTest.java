package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Servers that answer before a request's body has ended, or do not read it. */
class UploadTest {
    private static final int LARGE = 24 << 20;
    private static final Request UPLOAD = Request.post("/", Body.of(new byte[LARGE]));

    @RegisterExtension
    final CallRig rig = new CallRig();

    @Test
    void aRefusalIsTheReplyThoughTheServerThenCloses() throws Exception {
        CannedServer server = rig.once("HTTP/1.1 413 Content Too Large|Connection: close|Content-Length: 2||no");
        Client client = rig.client(server.uri);

        for (int i = 0; i < 20; i++) {
            Response reply = client.send(UPLOAD);

            assertThat(reply.status()).isEqualTo(Status.CONTENT_TOO_LARGE);
            assertThat(reply.body().text()).isEqualTo("no");
        }
        assertThat(server.requests).hasSize(20);
    }

    @Test
    void aRefusalStopsTheBodysWriterAndTheConnectionIsNotKept() throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch stopped = new CountDownLatch(1);
        CannedServer server = rig.script(line -> {
            line.nextRequest();
            pass(started);
            line.send("HTTP/1.1 401 Unauthorized|Content-Length: 0||");
            line.awaitClose();
        });
        Body waiting = Body.streaming(_ -> {
            try {
                started.countDown();
                Cancellation.current().sleep(Duration.ofMinutes(1));
            } finally {
                stopped.countDown();
            }
        });

        assertThat(rig.client(server.uri).send(Request.post("/", waiting)).status())
                .isEqualTo(Status.UNAUTHORIZED);

        pass(stopped);
        server.awaitFinished(1);
    }

    @Test
    void aServerThatAcceptsEarlyAndKeepsReadingGetsAllOfIt() throws Exception {
        CannedServer server = rig.script(line -> {
            while (line.nextRequest()) {
                line.send("HTTP/1.1 202 Accepted|Content-Length: 2||ok");
                line.in.skipNBytes(LARGE);
            }
        });
        Client client = rig.client(server.uri);

        assertThat(client.send(UPLOAD).status()).isEqualTo(Status.ACCEPTED);
        assertThat(client.open(UPLOAD).body().text()).isEqualTo("ok");

        assertThat(server.requests).hasSize(2);
        assertThat(server.accepted).hasValue(1);
    }

    @Test
    void aResetThatTheUploadMeetsFirstStillCutsOffAReplyThatHasNoLength() throws Exception {
        Client client = rig.client(rig.script(line -> {
                    line.nextRequest();
                    line.send("HTTP/1.1 200 OK||part");
                    line.in.skipNBytes(1 << 20);
                    line.reset();
                })
                .uri);

        for (int i = 0; i < 50; i++) {
            failure(Kind.DISCONNECTED, () -> client.send(UPLOAD));
        }
    }

    @Test
    void aReplyThatHasNoLengthIsWholeAfterAWholeUpload() throws Exception {
        Client client = rig.client(rig.script(line -> {
                    line.nextRequest();
                    line.in.skipNBytes(100_000);
                    line.send("HTTP/1.0 200 OK||whole");
                })
                .uri);

        for (int i = 0; i < 50; i++) {
            assertThat(client.send(Request.post("/", Body.of(new byte[100_000])))
                            .body()
                            .text())
                    .isEqualTo("whole");
        }
    }

    @Test
    void aBodyThatFailsAfterAnEarlyYesFailsTheCall() throws Exception {
        CountDownLatch answered = new CountDownLatch(1);
        Client client = rig.client(rig.always(CannedServer.OK).uri);
        IOException broken = new IOException("the disk broke");

        Response reply = client.open(Request.post("/", Body.streaming(_ -> {
            pass(answered);
            throw broken;
        })));
        answered.countDown();

        assertThat(failure(Kind.REQUEST_BODY, () -> reply.body().bytes()).getCause())
                .isSameAs(broken);
    }

    @Test
    void aServerThatReadsNothingMeetsTheWriteTimeout() throws Exception {
        CountDownLatch over = new CountDownLatch(1);
        Client client = rig.client(rig.script(_ -> pass(over)).uri, builder -> builder.writeTimeout(CallRig.SHORT));

        assertThat(failure(Kind.TIMEOUT, () -> client.send(UPLOAD))).hasMessageContaining("writeTimeout");
        over.countDown();
    }

    @Test
    void aFileThatHasGoneOrShrunkIsTheRequestsFault(@TempDir Path folder) throws Exception {
        Client client = rig.client(rig.script(CannedServer.Line::awaitClose).uri);
        Path file = Files.write(folder.resolve("file"), new byte[100]);
        Request request = Request.put("/", Body.of(file, 0, 100));

        Files.write(file, new byte[10]);
        failure(Kind.REQUEST_BODY, () -> client.send(request));
        Files.delete(file);
        failure(Kind.REQUEST_BODY, () -> client.send(request));
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void trailersGoBothWays(Version version) throws Exception {
        Client client = rig.client(
                rig.serve(
                        request -> Response.ok(Body.of(request.body().bytes())).withTrailers(request.body()::trailers)),
                builder -> builder.version(version));
        Headers sum = Headers.of("Sum", "6");

        for (String text : List.of("", "abc")) {
            for (Handler call : List.<Handler>of(client, client::open)) {
                Body echo = call.handle(Request.post("/", Body.of(text).withTrailers(() -> sum)))
                        .body();

                assertThat(echo.text()).isEqualTo(text);
                assertThat(echo.trailers()).isEqualTo(sum);
            }
        }
    }
}
