package dev.treadle.server;

import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class BodyContractTest extends Contract {
    @TempDir
    Path folder;

    enum Kind {
        BYTES,
        FILE,
        FILE_PART,
        STREAM,
        SIZED_STREAM,
        WRITER,
        SIZED_WRITER,
        WRITER_IN_PIECES
    }

    /** Each side of the sizes at which the server changes how it copies, buffers or writes. */
    private static int[] sizes() {
        return IntStream.concat(
                        IntStream.of(0, 1),
                        IntStream.of(4, 8, 16, 32, 64, 128, 256, 1024)
                                .flatMap(kib -> IntStream.rangeClosed(kib * 1024 - 1, kib * 1024 + 1)))
                .toArray();
    }

    private Body body(Kind kind, byte[] content) throws IOException {
        return switch (kind) {
            case BYTES -> Body.of(content);
            case FILE -> Body.of(Files.write(folder.resolve("whole"), content));
            case FILE_PART -> {
                byte[] padded = new byte[content.length + 20];
                System.arraycopy(content, 0, padded, 7, content.length);
                yield Body.of(Files.write(folder.resolve("part"), padded), 7, content.length);
            }
            case STREAM -> Body.of(new ByteArrayInputStream(content));
            case SIZED_STREAM -> Body.of(new ByteArrayInputStream(content), content.length);
            case WRITER -> Body.streaming(out -> out.write(content));
            case SIZED_WRITER -> Body.streaming(content.length, out -> out.write(content));
            case WRITER_IN_PIECES -> Body.streaming(out -> writeInPieces(content, out));
        };
    }

    private static void writeInPieces(byte[] content, OutputStream out) throws IOException {
        Random random = new Random(content.length);
        for (int at = 0, count; at < content.length; at += count) {
            count = Math.min(content.length - at, random.nextInt(1 << random.nextInt(17)));
            out.write(content, at, count);
            if (random.nextInt(4) == 0) {
                out.flush();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void aReplyBodyArrivesWholeAtEverySize(Kind kind) throws Exception {
        serve(request -> Response.ok(body(kind, bytes(request.requiredQueryParam("size", Integer::parseInt)))));
        for (int size : sizes()) {
            assertThat(send(to("/?size=" + size), BodyHandlers.ofByteArray()).body())
                    .as("%d bytes", size)
                    .isEqualTo(bytes(size));
        }
    }

    @ParameterizedTest
    @CsvSource({"/memory,true", "/memory,false", "/stream,true", "/stream,false", "/back,true", "/back,false"})
    @Tag("slow")
    void aRequestBodyArrivesWholeAtEverySize(String route, boolean sized) throws Exception {
        serve(Router.builder()
                .post("/memory", request -> Response.ok(Body.of(request.body().bytes())))
                .post(
                        "/stream",
                        request -> Response.ok(Body.of(request.body().stream().readAllBytes())))
                .post("/back", request -> Response.ok(request.body()))
                .build());
        for (int size : sizes()) {
            // This client reads only after it has sent, so what is streamed back has to fit the socket's buffers.
            if (route.equals("/back") && size > 70_000) {
                break;
            }
            byte[] content = bytes(size);
            BodyPublisher body = sized
                    ? BodyPublishers.ofByteArray(content)
                    : BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(content));
            assertThat(send(to(route).POST(body), BodyHandlers.ofByteArray()).body())
                    .as("%d bytes", size)
                    .isEqualTo(content);
        }
    }

    @ParameterizedTest
    @EnumSource
    void headGetsTheHeadersOfGetAndNoBody(Kind kind) throws Exception {
        serve(Router.builder()
                .get("/", _ -> Response.ok(body(kind, bytes(20_000))).withHeader("X-Kind", kind.name()))
                .build());
        HttpResponse<String> head = send(to("/").HEAD());
        HttpResponse<byte[]> get = send(to("/"), BodyHandlers.ofByteArray());
        assertThat(head.statusCode()).isEqualTo(200);
        assertThat(head.headers().allValues("X-Kind")).containsExactly(kind.name());
        assertThat(head.headers().allValues("Content-Length"))
                .isEqualTo(get.headers().allValues("Content-Length"));
        assertThat(get.body()).isEqualTo(bytes(20_000));
    }

    @Test
    void aWriterDoesNotRunForHead() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        serve(_ -> Response.ok(Body.streaming(_ -> runs.incrementAndGet())));
        send(to("/").HEAD());
        get("/");
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({"GET,200", "HEAD,200", "GET,204", "GET,304"})
    void aStreamIsClosedOnceWhetherItIsSentOrNot(String method, int status) throws Exception {
        AtomicInteger closes = new AtomicInteger();
        serve(_ -> Response.of(Status.of(status), Body.of(new ByteArrayInputStream(bytes(10)) {
            @Override
            public void close() {
                closes.incrementAndGet();
            }
        })));
        assertThat(send(to("/").method(method, BodyPublishers.noBody())).statusCode())
                .isEqualTo(status);
        server.close();
        assertThat(closes).hasValue(1);
    }

    @Test
    void whatIsFlushedArrivesWhileTheWriterGoesOn() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        serve(_ -> Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            pass(seen);
            out.write('b');
        })));
        InputStream in = open("/");
        assertThat(in.read()).isEqualTo('a');
        seen.countDown();
        assertThat(in).hasContent("b");
    }

    @Test
    void aConstantResponseCanBeSentManyTimes() throws Exception {
        Response constant =
                Response.text("grüße €").withAddedHeader("Set-Cookie", "a=1").withAddedHeader("Set-Cookie", "b=2");
        serve(_ -> constant);
        for (int i = 0; i < 3; i++) {
            HttpResponse<String> reply = get("/");
            assertThat(reply.body()).isEqualTo("grüße €");
            assertThat(reply.headers().allValues("Set-Cookie")).containsExactly("a=1", "b=2");
        }
    }

    @Test
    void aKeptRequestOutlivesLaterOnesButItsBodyDoesNot() throws Exception {
        List<Request> kept = new CopyOnWriteArrayList<>();
        serve(request -> {
            kept.add(request);
            return Response.text("");
        });
        send(to("/one?q=1").header("X-Id", "first").POST(BodyPublishers.ofString("unread")));
        send(to("/two?q=2").header("X-Id", "other").POST(BodyPublishers.ofString("second")));
        server.close();
        assertThat(kept.getFirst().target()).isEqualTo("/one?q=1");
        assertThat(kept.getFirst().header("x-id")).hasValue("first");
        assertThatThrownBy(() -> kept.getFirst().body().bytes())
                .isInstanceOfAny(IOException.class, IllegalStateException.class);
    }

    @ParameterizedTest
    @CsvSource({"10,30", "30,10", "50000,90000", "90000,50000", "90000,0"})
    void aFileReplacedBeforeItIsSentGoesOutWithItsNewLength(int before, int after) throws Exception {
        serve(_ -> {
            Body body = Body.of(Files.write(folder.resolve("file"), bytes(before)));
            replace(folder.resolve("file"), bytes(after));
            return Response.ok(body);
        });
        assertThat(send(to("/"), BodyHandlers.ofByteArray()).body()).isEqualTo(bytes(after));
    }

    @Test
    @Tag("slow")
    void aFileReplacedWhileItIsSentKeepsItsOldContent() throws Exception {
        byte[] content = bytes(24 << 20);
        Path file = Files.write(folder.resolve("file"), content);
        serve(_ -> Response.ok(Body.of(file)));
        InputStream in = open("/");
        replace(file, bytes(5));
        assertThat(in.readAllBytes()).isEqualTo(content);
    }

    private void replace(Path file, byte[] content) throws IOException {
        Files.move(Files.write(folder.resolve("next"), content), file, StandardCopyOption.ATOMIC_MOVE);
    }

    @Test
    void aFileThatShrinksWhileItIsSentAbortsTheReply() throws Exception {
        Path file = hugeFile(folder);
        serve(_ -> Response.ok(Body.of(file)));
        InputStream in = open("/");
        resize(file, 100);
        assertThatIOException().isThrownBy(() -> in.transferTo(OutputStream.nullOutputStream()));
        assertThat(servers.log.awaitError()).hasMessageContaining("shrank");
    }

    @Test
    void aFileThatVanishesBeforeItIsSentIsA500() throws Exception {
        serve(_ -> {
            Body body = body(Kind.FILE, bytes(50_000));
            Files.delete(folder.resolve("whole"));
            return Response.ok(body);
        });
        HttpResponse<String> reply = get("/");
        assertThat(reply.statusCode()).isEqualTo(500);
        assertThat(reply.body()).doesNotContain("whole");
        assertThat(servers.log.awaitError()).hasMessageContaining("whole");
    }

    @Test
    void aHandlerThatRestoredAnInterruptStillSendsItsFile() throws Exception {
        serve(_ -> {
            Body body = body(Kind.FILE, bytes(500_000));
            Thread.currentThread().interrupt();
            return Response.ok(body);
        });
        assertThat(send(to("/"), BodyHandlers.ofByteArray()).body()).isEqualTo(bytes(500_000));
    }
}
