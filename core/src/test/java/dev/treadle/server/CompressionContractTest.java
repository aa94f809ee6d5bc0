package dev.treadle.server;

import static dev.treadle.server.Waits.pass;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.sse.Sse;
import dev.treadle.web.Compression;
import dev.treadle.web.StaticFiles;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompressionContractTest extends Contract {
    private static final String TEXT = Wire.letters(100_000, 1);
    private static final byte[] BYTES = TEXT.getBytes(UTF_8);
    private static final Headers PLAIN = Headers.of("Content-Type", "text/plain");

    private final CountDownLatch gate = new CountDownLatch(1);

    private static Router.Builder routes() {
        return Router.builder().filter(Compression.gzip());
    }

    private static Response text(Body body) {
        return Response.of(Status.OK, PLAIN, body);
    }

    private HttpRequest.Builder gzip(String target) {
        return to(target).header("Accept-Encoding", "gzip");
    }

    private HttpResponse<byte[]> fetch(HttpRequest.Builder request) throws Exception {
        return send(request, BodyHandlers.ofByteArray());
    }

    @Test
    void everyKindOfBodyIsCompressedAndHeadSaysSo(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("a.txt"), TEXT);
        serve(routes().get("/bytes", _ -> Response.text(TEXT))
                .get("/large", _ -> Response.text(TEXT.repeat(11)))
                .get("/file", _ -> text(Body.of(file)))
                .get("/a.txt", StaticFiles.folder(folder))
                .get("/source", _ -> text(Body.of(new ByteArrayInputStream(BYTES), BYTES.length)))
                .get(
                        "/written",
                        _ -> text(Body.streaming(out -> {
                            try (out) {
                                out.write(BYTES, 0, 1);
                                out.flush();
                                out.flush();
                            }
                            out.write(BYTES, 1, BYTES.length - 1);
                        })))
                .get("/sent", _ -> Response.deferred(exchange -> exchange.send(Response.text(TEXT))))
                .get(
                        "/started",
                        _ -> Response.deferred(
                                exchange -> exchange.start(Status.OK, PLAIN.with("Content-Length", "100000"))
                                        .write(BYTES)))
                .build());

        for (String path : List.of("/bytes", "/large", "/file", "/a.txt", "/source", "/written", "/sent", "/started")) {
            HttpResponse<byte[]> got = fetch(gzip(path));
            assertThat(Gzip.unpack(got.body())).as(path).isEqualTo(TEXT.repeat(path.equals("/large") ? 11 : 1));
            HttpResponse<byte[]> head = fetch(gzip(path).HEAD());
            for (HttpResponse<byte[]> reply : List.of(got, head)) {
                assertThat(reply.headers().allValues("Content-Encoding"))
                        .as(path)
                        .containsExactly("gzip");
                assertThat(reply.headers().allValues("Vary")).as(path).containsExactly("Accept-Encoding");
                assertThat(reply.headers().allValues("Content-Length")).as(path).isSubsetOf("" + got.body().length);
            }
        }
    }

    @Test
    void aFlushOrALoneEventReachesTheClientAtOnce() throws Exception {
        Handler events = request -> Sse.accept(request, stream -> {
            stream.send("one");
            stream.awaitClose();
        });
        serve(Router.builder()
                .get("/plain", Compression.gzip().around(events))
                .get("/events", Compression.gzip().types(_ -> true).around(events))
                .get(
                        "/written",
                        Compression.gzip()
                                .around(_ -> text(Body.streaming(out -> {
                                    out.write("data: one\n\n".getBytes(UTF_8));
                                    out.flush();
                                    pass(gate);
                                }))))
                .build());

        for (String path : List.of("/plain", "/events", "/written")) {
            InputStream raw = send(gzip(path), BodyHandlers.ofInputStream()).body();
            InputStream in = path.equals("/plain") ? raw : new GZIPInputStream(raw);
            assertThat(new String(in.readNBytes(11), UTF_8)).as(path).isEqualTo("data: one\n\n");
        }
        gate.countDown();
    }

    @Test
    void aBodyThatFailsOrHasTheWrongLengthNeverEndsAsValidGzip() throws Exception {
        serve(routes().get(
                        "/written",
                        _ -> text(Body.streaming(out -> {
                            try (out) {
                                out.write(BYTES);
                                throw new IllegalStateException("failed");
                            }
                        })))
                .get(
                        "/started",
                        _ -> Response.deferred(exchange -> {
                            exchange.start(Status.OK, PLAIN).write(BYTES);
                            throw new IllegalStateException("failed");
                        }))
                .get("/short", _ -> text(Body.of(new ByteArrayInputStream(BYTES), BYTES.length + 1)))
                .get("/long", _ -> text(Body.of(new ByteArrayInputStream(BYTES), BYTES.length - 1)))
                .get(
                        "/declared",
                        _ -> Response.deferred(
                                exchange -> exchange.start(Status.OK, PLAIN.with("Content-Length", "100001"))
                                        .write(BYTES)))
                .build());

        for (String path : List.of("/written", "/started", "/short", "/long", "/declared")) {
            ByteArrayOutputStream arrived = new ByteArrayOutputStream();
            assertThatThrownBy(() -> send(
                            gzip(path), BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(arrived::writeBytes))))
                    .as(path)
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(() -> Gzip.unpack(arrived.toByteArray()))
                    .as(path)
                    .isInstanceOf(EOFException.class);
            assertThat(servers.log.awaitError()).hasMessageMatching("failed|.*but declared.*");
        }
    }

    @Test
    void aClientThatLeavesEndsTheReadOfAQuietSource() throws Exception {
        InputStream quiet = new InputStream() {
            @Override
            public int read() {
                throw new AssertionError();
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                try {
                    gate.await();
                    return -1;
                } catch (InterruptedException e) {
                    throw new IOException(e);
                }
            }

            @Override
            public void close() {
                gate.countDown();
            }
        };
        serve(routes().get("/", _ -> text(Body.of(new SequenceInputStream(new ByteArrayInputStream(BYTES), quiet))))
                .build());

        send(gzip("/"), BodyHandlers.ofInputStream()).body().close();
        hurryTheClose();
        pass(gate);
    }

    @Test
    void aGzipRequestArrivesWholeWithItsCodingAndLengthHidden() throws Exception {
        serve(
                transport.server().maxBodyBytes(10_000),
                Compression.decodingRequests()
                        .around(request -> Response.text(request.body().text()
                                + request.header("Content-Encoding").orElse("")
                                + request.header("Content-Length").orElse(""))));
        String text = "a".repeat(10_000);

        assertThat(send(posting(Gzip.pack(text.getBytes(UTF_8)))).body()).isEqualTo(text);
        assertThat(send(posting(Gzip.pack(new byte[0]))).body()).isEmpty();
        HttpResponse<String> bomb = send(posting(Gzip.pack(new byte[10_001])));
        assertThat(bomb.statusCode()).isEqualTo(413);
        assertThat(bomb.body()).contains("10000 bytes (maxBodyBytes)");
    }

    private HttpRequest.Builder posting(byte[] packed) {
        return to("/").header("Content-Encoding", "gzip").POST(BodyPublishers.ofByteArray(packed));
    }
}
