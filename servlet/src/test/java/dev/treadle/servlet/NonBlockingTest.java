package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class NonBlockingTest extends ContainerFixture {
    private static final int CHUNK = 16 * 1024;

    /** More than the sockets between a server and a client can hold. */
    private static final int MANY_CHUNKS = 2048;

    private final BlockingQueue<AsyncContext> waiting = new LinkedBlockingQueue<>();

    /** Copies its input to its output, and takes no more than it can pass on. */
    private final class Echo implements ReadListener, WriteListener {
        private final ServletInputStream in;
        private final ServletOutputStream out;
        private final Listeners.Step end;
        private final byte[] buffer = new byte[5000];

        Echo(ServletInputStream in, ServletOutputStream out, Listeners.Step end) {
            this.in = in;
            this.out = out;
            this.end = end;
        }

        void start() {
            in.setReadListener(this);
            out.setWriteListener(this);
        }

        @Override
        public void onDataAvailable() throws IOException {
            while (out.isReady() && in.isReady()) {
                out.write(buffer, 0, in.read(buffer));
            }
        }

        @Override
        public void onWritePossible() throws IOException {
            onDataAvailable();
        }

        @Override
        public void onAllDataRead() {
            events.add("read " + thrown(end));
        }

        @Override
        public void onError(Throwable failure) {
            events.add("error " + (failure instanceof IOException));
        }
    }

    private void echo() {
        on("/", (request, response) -> {
            AsyncContext async = request.startAsync();
            new Echo(request.getInputStream(), response.getOutputStream(), async::complete).start();
            response.flushBuffer();
        });
    }

    private WriteListener writer(Listeners.Step step) {
        return new WriteListener() {
            @Override
            public void onWritePossible() throws IOException {
                try {
                    step.run();
                } catch (IOException | RuntimeException e) {
                    throw e;
                } catch (Exception e) {
                    throw new IOException(e);
                }
            }

            @Override
            public void onError(Throwable failure) {
                events.add("error " + failure.getClass().getSimpleName());
            }
        };
    }

    /** Writes while it may, and counts the chunks. */
    private AtomicInteger flood() {
        AtomicInteger chunks = new AtomicInteger();
        on("/", (request, response) -> {
            AsyncContext async = request.startAsync();
            waiting.add(async);
            ServletOutputStream out = response.getOutputStream();
            out.setWriteListener(writer(() -> {
                while (out.isReady()) {
                    if (chunks.getAndIncrement() == MANY_CHUNKS) {
                        async.complete();
                        return;
                    }
                    out.write(new byte[CHUNK]);
                }
            }));
        });
        return chunks;
    }

    private static void awaitStandstill(AtomicInteger progress) {
        AtomicInteger seen = new AtomicInteger();
        eventually()
                .pollInterval(Duration.ofMillis(100))
                .until(() -> progress.get() > 0 && seen.getAndSet(progress.get()) == progress.get());
    }

    @ParameterizedTest
    @CsvSource({
        "HTTP_1_1,0,true",
        "HTTP_1_1,3000000,true",
        "HTTP_1_1,3000000,false",
        "HTTP_2,0,false",
        "HTTP_2,3000000,true",
        "HTTP_2,3000000,false"
    })
    void anEchoGivesBackEveryByte(Version version, int size, boolean withLength) throws Exception {
        echo();
        byte[] content = new byte[size];
        new Random(1).nextBytes(content);

        Response reply = client(version)
                .send(Request.post("/", withLength ? Body.of(content) : Body.streaming(out -> out.write(content))));

        assertThat(Arrays.mismatch(reply.body().bytes(), content)).isEqualTo(-1);
        awaitEvents("read nothing");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aWriterIsHeldBackUntilTheClientReads(Version version) throws Exception {
        AtomicInteger chunks = flood();

        try (Response reply = client(version).open(Request.get("/"))) {
            awaitStandstill(chunks);
            assertThat(chunks).hasValueLessThan(MANY_CHUNKS);
            assertThat(reply.body().stream().transferTo(OutputStream.nullOutputStream()))
                    .isEqualTo((long) CHUNK * MANY_CHUNKS);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aWriterThatIsHeldBackHearsThatTheClientHasGone(Version version) throws Exception {
        AtomicInteger chunks = flood();
        Response reply = client(version).open(Request.get("/"));
        awaitStandstill(chunks);

        reply.close();

        awaitIdle();
        awaitEvents("error ClientAbortException");
    }

    @Test
    void aTimeoutEndsAReplyThatIsHeldBack() throws Exception {
        AtomicInteger chunks = flood();
        connect().request("GET /");
        awaitStandstill(chunks);

        next(waiting).setTimeout(1);

        awaitIdle();
    }

    @Test
    void aReaderThatDoesNotAskIsNotCalledAgainAndKnowsWhenItHasAll() throws Exception {
        BlockingQueue<ServletInputStream> offered = new LinkedBlockingQueue<>();
        on("/", (request, _) -> {
            AsyncContext async = request.startAsync();
            ServletInputStream in = request.getInputStream();
            in.setReadListener(new ReadListener() {
                @Override
                public void onDataAvailable() throws IOException {
                    events.add(words((char) in.read(), in.isFinished(), request.isTrailerFieldsReady()));
                    offered.add(in);
                }

                @Override
                public void onAllDataRead() throws IOException {
                    events.add(words("all", in.read(), in.isReady()));
                    async.complete();
                }

                @Override
                public void onError(Throwable failure) {}
            });
        });
        RawClient client = connect().request("POST /", "Content-Length: 2").send("a");
        ServletInputStream in = next(offered);

        assertThat(words(in.isReady(), thrown(in::read))).isEqualTo("false IllegalStateException");
        assertThat(client.send("b").answer().status()).isEqualTo(200);
        awaitEvents("a false true", "b true true", "all -1 false");
    }

    @Test
    void aReaderHearsOfABodyThatIsCutShort() throws Exception {
        echo();
        RawClient client = connect().request("POST /", "Content-Length: 9").send("a");
        client.head();

        client.socket.shutdownOutput();

        awaitIdle();
        awaitEvents("error true");
    }

    @Test
    void aListenerNeedsAnAsynchronousRequestAndIsSetOnce() throws Exception {
        on("/", (request, response) -> {
            Echo echo = new Echo(
                    request.getInputStream(),
                    response.getOutputStream(),
                    () -> request.getAsyncContext().complete());
            events.add(thrown(echo::start));
            request.startAsync();
            events.add(words(thrown(echo::start), thrown(echo::start)));
        });

        get("/");

        awaitEvents("IllegalStateException", "nothing IllegalStateException", "read nothing");
    }

    @Test
    void aListenerThatWritesOutOfTurnIsToldAndTheReplyIsCutShort() throws Exception {
        on("/", (request, response) -> {
            request.startAsync();
            response.getOutputStream().setWriteListener(writer(() -> DisconnectTest.writeForEver(response)));
        });

        connect().request("GET /");

        assertThat(loggedError()).hasMessageContaining("isReady");
        awaitEvents("error IllegalStateException");
    }

    @Test
    void aCloseEndsTheReplyBeforeTheRequestCompletes() throws Exception {

        on("/", (request, response) -> {
            waiting.add(request.startAsync());
            response.getOutputStream().setWriteListener(writer(() -> {
                write(response, "a".repeat(20_000));
                response.getOutputStream().close();
            }));
        });

        assertThat(get("/").content()).hasSize(20_000);
        next(waiting).complete();
    }

    @Test
    void theTargetOfADispatchWritesAsUsual() throws Exception {
        on("/", (request, response) -> {
            AsyncContext async = request.startAsync();
            response.getOutputStream().setWriteListener(writer(() -> async.dispatch("/blocking")));
        });
        on("/blocking", (_, response) -> {
            for (int i = 0; i < 20; i++) {
                write(response, "a".repeat(100_000));
            }
        });

        assertThat(get("/").content()).hasSize(2_000_000);
    }
}
