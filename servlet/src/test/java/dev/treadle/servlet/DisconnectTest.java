package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DisconnectTest extends ContainerFixture {
    static void writeForEver(ServletResponse response) throws IOException {
        try (OutputStream out = response.getOutputStream()) {
            for (byte[] bytes = new byte[65_536]; ; ) {
                out.write(bytes);
            }
        }
    }

    @Test
    void aServletWhoseClientHasGoneRunsToItsEnd() throws Exception {
        on("/", (request, response) -> {
            events.add("begun");

            String failure = thrown(() -> request.getInputStream().read());
            events.add(words(failure, Bridge.request(request).cancellation().isCancelled(), Thread.interrupted()));
            write(response, "unheard");
        });
        RawClient client = connect().request("GET /", "Content-Length: 1");
        awaitEvents("begun");

        client.reset();

        awaitIdle();
        awaitEvents("begun", "BodyException false false");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aWriteThatWaitsFailsAndIsNotLoggedHoweverItIsWrapped(Version version) throws Exception {
        BlockingQueue<Thread> writers = new LinkedBlockingQueue<>();
        on("/", (request, response) -> {
            writers.add(Thread.currentThread());
            try {
                writeForEver(response);
            } catch (IOException e) {
                events.add(words(
                        e.getClass().getSimpleName(),
                        Bridge.request(request).cancellation().isCancelled()));
                throw new ServletException(new IllegalStateException(new UncheckedIOException(e)));
            }
        });
        Response reply = client(version).open(Request.get("/"));
        Thread writer = next(writers);
        eventually().until(() -> writer.getState() != Thread.State.RUNNABLE);

        reply.close();

        awaitEvents("ClientAbortException false");
        awaitIdle();
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aReadBesideAnEventStreamFailsWithoutCancelling(Version version) throws Exception {
        CountDownLatch done = new CountDownLatch(1);
        on("/", (request, response) -> {
            response.setContentType("text/event-stream");
            response.flushBuffer();
            Throwable failure = catchThrowable(request.getInputStream()::readAllBytes);
            events.add(words(
                    failure instanceof IOException,
                    Bridge.request(request).cancellation().isCancelled()));
        });
        Body unfinished = Body.streaming(out -> {
            out.write('a');
            out.flush();
            done.await();
        });

        client(version).open(Request.post("/", unfinished)).close();

        awaitEvents("true false");
        done.countDown();
        awaitIdle();
    }

    @Test
    void aWriterShowsTheFailureThroughCheckError() throws Exception {
        on("/", (_, response) -> {
            while (!response.getWriter().checkError()) {
                response.getWriter().print("a".repeat(1000));
            }
            events.add("stopped");
        });
        RawClient client = connect().request("GET /");
        client.head();

        client.reset();

        awaitEvents("stopped");
        awaitIdle();
    }

    @Test
    void aClientThatStopsReadingIsGivenUpOnQuietly() throws Exception {
        serving.writeTimeout(Duration.ofMillis(200));
        on("/", (_, response) -> {
            events.add("begun");
            writeForEver(response);
        });

        connect().request("GET /");

        awaitEvents("begun");
        awaitIdle();
    }

    @Test
    void aClientThatHasOnlyFinishedSendingIsAnswered() throws Exception {
        show("/", _ -> "a".repeat(1 << 20));
        RawClient client = connect().request("GET /");

        client.socket.shutdownOutput();

        assertThat(client.answer().content()).hasSize(1 << 20);
    }

    @Test
    void aDeadlineEndsAnAsynchronousWaitWith504() throws Exception {
        serving.deadline(Duration.ofMillis(50));
        on("/", (request, _) -> request.startAsync().setTimeout(0));

        assertThat(get("/").status()).isEqualTo(504);
        awaitIdle();
    }
}
