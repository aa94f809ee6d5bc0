package dev.treadle.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.web.Compression;
import dev.treadle.web.Form;
import dev.treadle.web.StaticFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is compressed and decoded, and how it is framed, on the wire of HTTP/1.1. */
class CompressionTest {
    private static final String TEXT = Wire.letters(100_000, 1);
    private static final String GZIP = "Accept-Encoding: gzip";
    private static final Headers PLAIN = Headers.of("Content-Type", "text/plain");

    @RegisterExtension
    final Servers servers = new Servers();

    private Wire compressing(Handler handler) throws IOException {
        return servers.connect(Compression.gzip().around(handler));
    }

    private static String unpack(Wire.Reply reply) throws IOException {
        return Gzip.unpack(reply.body().getBytes(ISO_8859_1));
    }

    @Test
    void a204StaysEmptyHoweverItIsSent() throws IOException {
        Wire wire = compressing(request -> switch (request.path()) {
            case "/none" -> Response.of(Status.NO_CONTENT);
            case "/written" -> Response.of(Status.NO_CONTENT, PLAIN, Body.streaming(OutputStream::close));
            default ->
                Response.deferred(
                        exchange -> exchange.start(Status.NO_CONTENT, PLAIN).close());
        });
        for (String path : List.of("/none", "/written", "/started")) {
            Wire.Reply reply = wire.request("POST " + path, GZIP, "Content-Length: 2")
                    .send("{}")
                    .read();
            assertThat(reply.status()).isEqualTo(204);
            assertThat(reply.header("Content-Encoding")).isNull();
            wire.assertReusable();
        }
    }

    @Test
    void trailersFollowACompleteGzipStream() throws IOException {
        Headers trailers = Headers.of("X-Result", "ok");
        Wire wire = compressing(request -> request.path().equals("/written")
                ? Response.of(Status.OK, PLAIN, Body.streaming(out -> out.write(TEXT.getBytes(UTF_8))))
                        .withTrailers(() -> trailers)
                : Response.deferred(exchange -> {
                    exchange.start(Status.OK, PLAIN).write(TEXT.getBytes(UTF_8));
                    exchange.end(trailers);
                }));
        for (String path : List.of("/written", "/started")) {
            Wire.Reply reply = wire.get(path, "TE: trailers", "Connection: TE", GZIP);
            assertThat(unpack(reply)).isEqualTo(TEXT);
            assertThat(reply.trailers()).isEqualTo(Map.of("X-Result", List.of("ok")));
            wire.assertReusable();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Content-Encoding, gzip", "Cache-Control, 'public, no-transform'", "Content-Digest, sha-256=:AA==:",
        "Content-Type, image/png", "Content-Type, application/grpc+json", "Content-Type, text/event-stream"
    })
    void someRepliesAreLeftAsTheyAre(String name, String value) throws IOException {
        Wire.Reply reply =
                compressing(_ -> Response.text(TEXT).withHeader(name, value)).get("/", GZIP);
        assertThat(reply.body()).isEqualTo(TEXT);
        assertThat(reply.header(name)).isEqualTo(value);
        assertThat(reply.header("Vary")).isNull();
    }

    @Test
    void aReplyThatCouldHaveBeenCompressedStillVaries() throws IOException {
        Wire wire = compressing(request ->
                Response.text(TEXT.substring(0, Integer.parseInt(request.path().substring(1)))));
        for (Wire.Reply reply : List.of(wire.get("/1024"), wire.get("/1024", GZIP + ";q=0"), wire.get("/1023", GZIP))) {
            assertThat(TEXT).startsWith(reply.body());
            assertThat(reply.header("Content-Encoding")).isNull();
            assertThat(reply.header("Vary")).isEqualTo("Accept-Encoding");
        }
        assertThat(unpack(wire.get("/1024", GZIP))).hasSize(1024);
    }

    @Test
    void aCompressedFileHasAWeakTagThatIts304RepeatsAndItsRangesStayPlain(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("a.txt"), TEXT);
        Wire wire = compressing(StaticFiles.folder(folder));
        String strong = wire.get("/a.txt").header("ETag");
        Wire.Reply packed = wire.get("/a.txt", GZIP);
        assertThat(packed.header("ETag")).isEqualTo("W/" + strong);
        assertThat(packed.header("Accept-Ranges")).isNull();

        for (String tag : List.of(strong, "W/" + strong)) {
            Wire.Reply again = wire.get("/a.txt", GZIP, "If-None-Match: " + tag);
            assertThat(again.status()).isEqualTo(304);
            assertThat(again.header("ETag")).isEqualTo(tag);
            assertThat(again.header("Vary")).isEqualTo("Accept-Encoding");
        }
        Wire.Reply slice = wire.get("/a.txt", GZIP, "Range: bytes=10-");
        assertThat(slice.body()).isEqualTo(TEXT.substring(10));
        assertThat(slice.header("Content-Encoding")).isNull();
    }

    @Test
    void aHeadThatOnlyDeclaresItsLengthHasTheHeadersOfItsGet() throws IOException {
        Wire wire = compressing(_ -> Response.text("").withHeader("Content-Length", "5000"));
        Wire.Reply head = wire.request("HEAD /", GZIP).readHead();
        assertThat(head.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(head.header("Content-Length")).isNull();
        assertThat(wire.request("HEAD /").readHead().header("Content-Length")).isEqualTo("5000");
    }

    @Test
    void aFailureBeforeAnythingHasLeftIsAPlain500() throws IOException {
        Wire wire = compressing(_ -> Response.deferred(exchange -> {
            exchange.start(Status.OK, PLAIN).write('a');
            throw new IllegalStateException("failed");
        }));
        Wire.Reply reply = wire.get("/", GZIP);
        assertThat(reply.status()).isEqualTo(500);
        assertThat(reply.header("Content-Encoding")).isNull();
        assertThat(servers.log.awaitError()).hasMessage("failed");
    }

    @Test
    void levelsThatTakeTurnsKeepTheirOwnResults() throws IOException {
        String numbers = IntStream.range(0, 9000).mapToObj(n -> "row " + n * n).collect(Collectors.joining());
        Wire wire = servers.connect(request -> Compression.gzip()
                .level(Integer.parseInt(request.path().substring(1)))
                .filter(request, _ -> Response.text(numbers)));
        Wire.Reply fast = wire.get("/1", GZIP);
        Wire.Reply small = wire.get("/9", GZIP);
        assertThat(small.body().length()).isLessThan(fast.body().length());
        assertThat(unpack(small)).isEqualTo(numbers);
        assertThat(wire.get("/1", GZIP).body()).isEqualTo(fast.body());
    }

    private Wire decoding() throws IOException {
        Handler counting = request -> Response.text(
                request.path().equals("/form")
                        ? Form.read(request).requiredField("a")
                        : "" + request.body().stream().transferTo(OutputStream.nullOutputStream()));
        return servers.connect(
                Servers.serving(Compression.decodingRequests().around(counting)).maxBodyBytes(50_000));
    }

    private static Wire.Reply post(Wire wire, String coding, byte[] body) throws IOException {
        return wire.request("POST /", "Content-Encoding: " + coding, "Content-Length: " + body.length)
                .send(body)
                .read();
    }

    @Test
    void aRequestsGzipThatIsCutOrCorruptIsA400() throws IOException {
        Wire wire = decoding();
        byte[] packed = Gzip.pack("hello".getBytes(UTF_8));
        assertThat(post(wire, "X-GZIP", packed).body()).isEqualTo("5");
        assertThat(post(wire, "gzip", new byte[0]).body()).isEqualTo("0");
        for (int length = 1; length <= packed.length + 1; length++) {
            assertThat(post(wire, "gzip", Arrays.copyOf(packed, length)).status())
                    .as("%d bytes", length)
                    .isEqualTo(length == packed.length ? 200 : 400);
        }
        packed[packed.length - 5]++;
        assertThat(post(wire, "gzip", packed).body()).contains("checksum");
    }

    @Test
    void aStreamedRequestIsBoundedBothByWhatComesOutAndByWhatGoesIn() throws IOException {
        assertThat(post(decoding(), "gzip", Gzip.pack(new byte[5_000_000])).status())
                .isEqualTo(413);
        byte[] nothing =
                new String(Gzip.pack(new byte[0]), ISO_8859_1).repeat(10_000).getBytes(ISO_8859_1);
        assertThat(post(decoding(), "gzip", nothing).status()).isEqualTo(413);
    }

    @Test
    void anotherCodingIsA415ThatNamesGzip() throws IOException {
        Wire wire = decoding();
        assertThat(post(wire, "identity", new byte[3]).body()).isEqualTo("3");
        for (String coding : List.of("br", "gzip, gzip")) {
            Wire.Reply reply = post(wire, coding, new byte[3]);
            assertThat(reply.status()).isEqualTo(415);
            assertThat(reply.header("Accept-Encoding")).isEqualTo("gzip");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "application/x-www-form-urlencoded, a=1",
        "multipart/form-data; boundary=b, --b|Content-Disposition: form-data; name=a||1|--b--|"
    })
    void aFormInGzipIsReadAsFarAsItsChecksum(String type, String body) throws IOException {
        Wire wire = decoding();
        byte[] packed = Gzip.pack(body.replace("|", "\r\n").getBytes(UTF_8));
        String head = Wire.head(
                "POST /form", "Content-Type: " + type, "Content-Encoding: gzip", "Content-Length: " + packed.length);
        assertThat(wire.send(head).send(packed).read().body()).isEqualTo("1");
        packed[packed.length - 5]++;
        assertThat(wire.send(head).send(packed).read().body()).contains("checksum");
    }
}
