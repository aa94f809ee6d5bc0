package dev.treadle.json;

import static dev.treadle.json.Json.JSON;
import static dev.treadle.json.Served.detail;
import static dev.treadle.json.Served.typed;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.treadle.http.Body;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.type.TypeReference;

class StreamingTest {
    private static final String LINES = "application/x-ndjson";
    private static final String ARRAY = "application/json";

    record Row(int n, String text) {
        Row {
            if (n < 0) {
                throw new HttpException(Status.of(422), "n is negative");
            }
        }
    }

    /** Yields its text a byte at a time, and then whatever {@code atEnd} throws. */
    private static final class Trickle extends ByteArrayInputStream {
        Runnable atEnd = () -> {};
        boolean closed;

        Trickle(String text) {
            super(text.getBytes(UTF_8));
        }

        @Override
        public synchronized int read(byte[] into, int offset, int length) {
            if (available() == 0) {
                atEnd.run();
            }
            return super.read(into, offset, 1);
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private static Stream<Row> rows(int count) {
        return IntStream.range(0, count).mapToObj(n -> new Row(n, "é\n"));
    }

    private static Response reply(String type, InputStream in) {
        return Response.ok(Body.of(in)).withHeader("Content-Type", type);
    }

    private static Served collecting(Json json) throws IOException {
        return Served.by(request -> json.reply(json.readEach(request, Row.class).toList()));
    }

    @Test
    void streamsAreWrittenCompactly() throws IOException {
        assertThat(JSON.replyArray(Stream::empty).body().text()).isEqualTo("[]");
        assertThat(JSON.replyLines(Stream::empty).body().text()).isEmpty();
        assertThat(JSON.replyArray(() -> Stream.of(1, "a", List.of())).body().text())
                .isEqualTo("[1,\"a\",[]]");
        assertThat(JSON.replyLines(() -> Stream.of(1, "a\n", Map.of())).body().text())
                .isEqualTo("1\n\"a\\n\"\n{}\n");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void arraysAndLinesGoBothWays(Version version) throws IOException {
        try (Served served = Served.by(request -> {
            List<Row> all = JSON.readEach(request, Row.class).toList();
            return request.path().equals("/lines") ? JSON.replyLines(all::stream) : JSON.replyArray(all::stream);
        })) {
            for (Request request :
                    List.of(JSON.postLines("/array", () -> rows(2000)), JSON.postArray("/lines", () -> rows(2000)))) {
                assertThat(JSON.readEach(served.client().withVersion(version).open(request), Row.class)
                                .toList())
                        .isEqualTo(rows(2000).toList());
            }
        }
    }

    @Test
    void linesCanBeGenericBlankUnendedAndSplitAnywhere() throws IOException {
        Response reply = reply(LINES, new Trickle("\uFEFF[\"€😀\"]\r\n\r\n[]"));
        assertThat(JSON.readEach(reply, new TypeReference<List<String>>() {}))
                .containsExactly(List.of("€😀"), List.of());
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void eachLineOfAReplyArrivesBeforeTheNextIsMade(Version version) throws IOException {
        Semaphore turn = new Semaphore(1);
        try (Served served = Served.by(
                        _ -> JSON.replyLines(() -> Stream.of(1, 2, 3).peek(_ -> turn.acquireUninterruptibly())));
                Stream<Integer> lines =
                        JSON.readEach(served.client().withVersion(version).open(Request.get("/")), Integer.class)) {
            assertThat(lines.peek(_ -> turn.release()).toList()).containsExactly(1, 2, 3);
        }
    }

    @Test
    void eachLineOfARequestArrivesBeforeTheNextIsMade() throws IOException {
        Semaphore turn = new Semaphore(1);
        try (Served served = Served.by(request -> JSON.reply(
                JSON.readEach(request, Row.class).peek(_ -> turn.release()).toList()))) {
            Request request = JSON.postLines("/", () -> rows(3).peek(_ -> turn.acquireUninterruptibly()));
            assertThat(JSON.read(served.client().send(request), Row[].class)).hasSize(3);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            application/json     | {"n":1}               | 400 | the body must be an array
            application/json     | ``                    | 400 | the body must be an array
            application/json     | [{"n":1},{"n":"x"}]   | 400 | field '[1].n' must be an integer, at line 1, column 15
            application/json     | [{"n":1},null]        | 400 | field '[1]' must not be null, at line 1, column 10
            application/json     | [{"n":1}              | 400 | field '[1]' is cut short, at line 1, column 9
            application/json     | [{"n":1}] []          | 400 | the body has more after its array, at line 1, column 11
            application/json     | [{"n":-1}]            | 422 | n is negative
            application/x-ndjson | {"n":1}~{"n":1.5}     | 400 | field '[1].n' must be an integer, at line 2, column 6
            application/x-ndjson | {"n":1}~{"n":1        | 400 | field '[1]' is cut short, at line 2, column 7
            application/x-ndjson | {"n":1}~]             | 400 | field '[1]' is not valid JSON, at line 2, column 1
            application/jsonl    | {"n":1}~{"text":"é"}  | 400 | field '[1].text' is not UTF-8, at line 2, column 9
            text/csv             | 1                     | 415 | Content-Type must be
            """)
    void aBadElementIsNamed(String type, String json, int status, String problem) throws IOException {
        try (Served served = collecting(JSON)) {
            Body body = Body.of(json.replace('~', '\n').getBytes(ISO_8859_1));
            assertThat(detail(served.client().send(typed("/", type, body)), status))
                    .startsWith(problem);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 8000, 50_000})
    void theBoundOnAnElementIsExact(int bound) throws IOException {
        String fits = "{\"n\":1,\"text\":\"" + "x".repeat(bound - 17) + "\"}";
        try (Served served = collecting(JSON.withMaxElementBytes(bound))) {
            String three = "[" + fits + "," + " ".repeat(2 * bound) + fits + "," + fits + "]";
            assertThat(JSON.read(served.post("/", three), Row[].class)).hasSize(3);
            assertThat(detail(served.post("/", "[" + fits + "," + fits.replace(":1", ":10") + "]"), 413))
                    .isEqualTo("element 1 exceeds " + bound + " bytes (maxElementBytes)");
        }
    }

    @Test
    void anElementIsRefusedBeforeItsEnd() {
        Trickle in = new Trickle("\"" + "x".repeat(1000));
        assertThatThrownBy(() -> JSON.withMaxElementBytes(100)
                        .readEach(reply(LINES, in), String.class)
                        .toList())
                .hasCauseInstanceOf(JsonReplyException.class)
                .hasMessageContaining("element 0 exceeds 100 bytes");
        assertThat(in.available()).isEqualTo(900);
    }

    @ParameterizedTest
    @CsvSource({"HTTP_1_1,true", "HTTP_1_1,false", "HTTP_2,true", "HTTP_2,false"})
    void aFailureHalfWayNeverPassesForTheWhole(Version version, boolean lines) throws IOException {
        AtomicBoolean closed = new AtomicBoolean();
        Stream<Row> failing = IntStream.range(0, 10_001)
                .mapToObj(n -> new Row(n < 10_000 ? n : -1, "some text"))
                .onClose(() -> closed.set(true));
        try (Served served = Served.by(_ -> lines ? JSON.replyLines(() -> failing) : JSON.replyArray(() -> failing))) {
            assertThatThrownBy(() -> JSON.readEach(
                                    served.client().withVersion(version).open(Request.get("/")), Row.class)
                            .toList())
                    .isInstanceOfAny(UncheckedIOException.class, IOException.class);
            assertThat(closed).isTrue();
        }
    }

    @Test
    void anArrayThatFailsIsLeftOpen() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Body body = JSON.replyArray(() -> IntStream.range(0, 9000).mapToObj(n -> 1 / (8999 - n)))
                .body();
        assertThatThrownBy(() -> body.writeTo(out)).isInstanceOf(ArithmeticException.class);
        assertThat(out.toString(UTF_8)).startsWith("[0,0").doesNotContain("]");
    }

    @Test
    void aStreamThatCannotBeOpenedStillChoosesTheStatus() throws IOException {
        try (Served served = Served.by(_ -> JSON.replyArray(() -> {
            throw new HttpException(Status.NOT_FOUND, "no such table");
        }))) {
            assertThat(detail(served.client().send(Request.get("/")), 404)).isEqualTo("no such table");
            assertThat(served.client().send(Request.of("HEAD", "/")).status()).isEqualTo(Status.OK);
        }
    }

    @Test
    void anEndlessStreamIsClosedWhenItsReaderLeaves() throws IOException {
        AtomicBoolean closed = new AtomicBoolean();
        try (Served served =
                Served.by(_ -> JSON.replyArray(() -> rows(Integer.MAX_VALUE).onClose(() -> closed.set(true))))) {
            try (Stream<Row> rows = JSON.readEach(served.client().open(Request.get("/")), Row.class)) {
                assertThat(rows.limit(2).toList()).hasSize(2);
            }
            await().untilTrue(closed);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"[{\"n\":1}]", "[{\"n\":1}] 2", "[{\"n\":-1}]", "[{\"n\":7},{\"n\":1}]", "[{", "{}"})
    void aReplyIsClosedHoweverItsStreamEnds(String json) throws IOException {
        Trickle in = new Trickle(json);
        try {
            JSON.readEach(reply(ARRAY, in), Row.class)
                    .forEach(row -> assertThat(row.n()).isEqualTo(1));
        } catch (UncheckedIOException | AssertionError _) {
            // The reader or its consumer has failed.
        }
        assertThat(in.closed).isTrue();
    }

    @Test
    void aReplyOfTheWrongTypeIsClosed() {
        Trickle in = new Trickle("[]");
        assertThatThrownBy(() -> JSON.readEach(reply("text/html", in), Row.class))
                .isInstanceOf(JsonReplyException.class);
        assertThat(in.closed).isTrue();
    }

    @Test
    void aFailureToReadIsNotTakenForBadJson() throws IOException {
        CancellationException cancelled = new CancellationException();
        Trickle in = new Trickle("[{\"n\":1},{\"text\":\"a");
        in.atEnd = () -> {
            throw cancelled;
        };
        Iterator<Row> rows =
                JSON.readEach(typed("/", ARRAY, Body.of(in)), Row.class).iterator();
        assertThat(rows.next().n()).isEqualTo(1);
        assertThatThrownBy(rows::next).isSameAs(cancelled);
    }

    @Test
    @Tag("slow")
    void streamsLargerThanTheHeapPassBothWays() throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        LargeStreams.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                    .contains("5000 rows");
        } finally {
            process.destroyForcibly();
        }
    }

    /** Sends 50 MB as lines, and gets as much back as an array. */
    static final class LargeStreams {
        private static Stream<Row> large(int count) {
            return IntStream.range(0, count).mapToObj(n -> new Row(n, "x".repeat(10_000)));
        }

        static void main() throws IOException {
            try (Served served = Served.by(request -> {
                int count = (int) JSON.readEach(request, Row.class).count();
                return JSON.replyArray(() -> large(count));
            })) {
                Response reply = served.client().open(JSON.postLines("/", () -> large(5000)));
                System.out.println(JSON.readEach(reply, Row.class).count() + " rows");
            }
        }
    }
}
