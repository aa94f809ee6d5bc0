package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.concurrent.Registration;
import dev.treadle.http.Completion;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.web.AccessLog;
import dev.treadle.web.AccessLog.Format;
import dev.treadle.web.Auth;
import dev.treadle.web.TrustedProxies;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AccessLogTest {
    private static final Pattern TEXT = Pattern.compile("(?<client>\\S+) - (?<user>\\S+) \\[(?<time>[^]]+)] "
            + "\"(?<method>\\S+) (?<target>[^\" ]+) (?<protocol>\\S+)\" (?<status>\\d{3}) (?<bytes>\\d+)"
            + "(?: \"(?<referer>[^\"]*)\" \"(?<userAgent>[^\"]*)\")? (?<id>\\S+)");
    private static final Pattern MEMBER =
            Pattern.compile("\"(\\w+)\":(?:\"((?:[^\"\\\\]|\\\\u\\p{XDigit}{4})*)\"|((?:0|[1-9]\\d*)(?:\\.\\d+)?))");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|u(\\p{XDigit}{4}))");
    private static final DateTimeFormatter COMMON_TIME =
            DateTimeFormatter.ofPattern("dd/MMM/yyyy:HH:mm:ss Z", Locale.US);

    @RegisterExtension
    final Servers servers = new Servers();

    @TempDir
    Path folder;

    private final List<String> lines = new CopyOnWriteArrayList<>();

    /** The fields of a line by their names in JSON, with their escapes undone. */
    private static Map<String, String> parse(String line, Format format) {
        assertThat(line).matches("[ -~]+");
        Map<String, String> fields = new HashMap<>();
        if (format == Format.JSON) {
            assertThat(line).matches("\\{" + MEMBER + "(," + MEMBER + ")*}");
            MEMBER.matcher(line)
                    .results()
                    .forEach(member -> fields.put(member.group(1), member.group(member.group(2) == null ? 3 : 2)));
        } else {
            Matcher text = TEXT.matcher(line);
            assertThat(text.matches()).as(line).isTrue();
            TEXT.namedGroups().keySet().stream()
                    .filter(name -> text.group(name) != null)
                    .forEach(name -> fields.put(name, text.group(name)));
            fields.put(
                    "time",
                    OffsetDateTime.parse(fields.get("time"), COMMON_TIME)
                            .toInstant()
                            .toString());
        }
        fields.replaceAll((_, value) -> ESCAPE.matcher(value)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(escape.group().substring(2), 16)))));
        return fields;
    }

    private Server logging(ServerBuilder builder) throws IOException {
        return servers.start(builder.observer(AccessLog.toLines(lines::add, Format.JSON)));
    }

    private Map<String, String> onlyLine(Server server) {
        server.close();
        assertThat(lines).hasSize(1);
        return parse(lines.getFirst(), Format.JSON);
    }

    @ParameterizedTest
    @EnumSource(Format.class)
    void aLineGivesBackEveryFieldWhateverItsBytes(Format format) throws Exception {
        String user = "a \"b\"\n\u001b[0m\\x41\u2028é😀";
        String agent = "\" 200 \\u0041\t\u0085\u00ff}";
        String target = "/users/7?q=\"\\x41%0a{}";
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Server server = servers.start(Server.builder()
                .port(0)
                .observer(AccessLog.to(out, format))
                .trustedProxies(TrustedProxies.xForwarded("127.0.0.1"))
                .handler(Router.builder()
                        .filter(Auth.bearer("api", _ -> Optional.of(new Auth.User(user))))
                        .get("/users/{id}", request -> Response.text(request.id()))
                        .build()));
        Instant before = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        String id = servers.connect(server)
                .get(
                        target,
                        "Authorization: Bearer secret",
                        "X-Forwarded-For: 192.0.2.1",
                        "User-Agent: " + agent,
                        "Referer: r" + agent)
                .body();
        server.close();

        assertThat(out.toString(ISO_8859_1)).hasLineCount(1).endsWith("\n");
        Map<String, String> fields = parse(out.toString(ISO_8859_1).strip(), format);
        assertThat(Instant.parse(fields.remove("time"))).isBetween(before, Instant.now());
        Map<String, String> expected = new HashMap<>(Map.of(
                "id",
                id,
                "client",
                "192.0.2.1",
                "method",
                "GET",
                "target",
                target,
                "protocol",
                "HTTP/1.1",
                "status",
                "200",
                "bytes",
                "16"));
        expected.put("user", format == Format.JSON ? user : new String(user.getBytes(UTF_8), ISO_8859_1));
        if (format != Format.COMMON) {
            expected.putAll(Map.of("userAgent", agent, "referer", "r" + agent));
        }
        if (format == Format.JSON) {
            assertThat(fields.remove("millis")).matches("\\d+\\.\\d{3}");
            expected.putAll(Map.of("host", "test", "route", "/users/{id}"));
        }
        assertThat(fields).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "400, -, \"bad\" request||",
        "400, GET, GET / HTTP/1.1||",
        "414, GET, GET /a-target-that-is-longer-than-the-line-may-be HTTP/1.1||",
        "431, PUT, PUT / HTTP/1.1|Host: a|B: b|C: c||",
        "408, GET, GET / HTTP/1.1|Host"
    })
    void aRefusedHeadHasALineAndOneIdEverywhere(String status, String method, String head) throws Exception {
        Server server = logging(
                Servers.plain().maxRequestLineBytes(32).maxHeaderCount(2).headTimeout(Duration.ofMillis(100)));
        String problem;
        try (Wire wire = servers.connect(server)) {
            problem = wire.send(head).read().body();
        }
        Map<String, String> line = onlyLine(server);
        assertThat(line)
                .containsAllEntriesOf(Map.of(
                        "status",
                        status,
                        "method",
                        method,
                        "target",
                        "-",
                        "client",
                        "127.0.0.1",
                        "bytes",
                        "" + problem.length()));
        assertThat(problem).endsWith("\"requestId\":\"" + line.get("id") + "\"}");
    }

    @Test
    void aRefusedHttp2HeadHasThemToo() throws Exception {
        Server server = logging(Servers.plain().maxHeaderCount(8));
        String problem;
        try (Peer peer = new Peer(server.addresses().getFirst()).greet()) {
            Peer.Call call = peer.get("/hello", Collections.nCopies(10, "a: b").toArray(String[]::new));
            assertThat(call.status()).isEqualTo(431);
            problem = call.content.toString(UTF_8);
        }
        Map<String, String> line = onlyLine(server);
        assertThat(line).containsEntry("status", "431").containsEntry("protocol", "HTTP/2");
        assertThat(problem).endsWith("\"requestId\":\"" + line.get("id") + "\"}");
    }

    @Test
    void aClientThatLeavesBeforeAnyReplyIsA499() throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        Server server = logging(Servers.serving(request -> {
            running.countDown();
            eventually().until(request.cancellation()::isCancelled);
            request.cancellation().throwIfCancelled();
            return Response.text("late");
        }));
        Wire wire = servers.connect(server).request("GET /slow");
        pass(running);
        wire.reset();
        assertThat(onlyLine(server)).containsEntry("status", "499").containsEntry("bytes", "0");
    }

    @Test
    void aStuckDestinationStallsNoRequestAndLosesNothingOnceItMoves() throws Exception {
        CountDownLatch stuck = new CountDownLatch(1);
        CompletableFuture<Void> moving = new CompletableFuture<>();
        AccessLog log = AccessLog.toLines(
                line -> {
                    stuck.countDown();
                    moving.join();
                    lines.add(line);
                },
                Format.COMMON);
        Server server = servers.start(Servers.plain().observer(log));
        Wire wire = servers.connect(server);
        try {
            wire.get("/hello?0");
            pass(stuck);
            for (int i = 1; i < 200; i++) {
                assertThat(wire.get("/hello?" + i).body()).isEqualTo("hello");
            }
        } finally {
            moving.complete(null);
        }
        server.close();
        assertThat(lines).hasSize(200);
        for (int i = 0; i < 200; i++) {
            assertThat(lines.get(i)).contains("/hello?" + i + " ");
        }
    }

    @Test
    void aBacklogIsBoundedAndWhatDoesNotFitIsCounted() {
        AtomicInteger written = new AtomicInteger();
        AccessLog log = AccessLog.toLines(_ -> written.incrementAndGet(), Format.COMMON);
        Request large = Request.get("/" + "x".repeat(100_000));
        Completion none = new Completion(Optional.empty(), 0, Optional.empty());
        for (int i = 0; i < 200; i++) {
            log.begin(large).end(new Observer.Outcome(large, none, Headers.EMPTY, Headers.EMPTY, Duration.ZERO));
        }
        Registration running = log.start();
        running.close();
        assertThat(log.dropped()).isPositive().isEqualTo(200 - written.get());
        servers.log.awaitLine("dropped " + log.dropped() + " lines");
    }

    @Test
    void aFileCanBeRotatedAndAFailedWriteEndsNothing() throws Exception {
        Path file = folder.resolve("logs/access.log");
        assertThatIOException().isThrownBy(() -> AccessLog.toFile(file, Format.COMMON));
        Files.writeString(Files.createDirectory(file.getParent()).resolve("access.log"), "earlier\n");
        AccessLog log = AccessLog.toFile(file, Format.COMMON);
        Server server = servers.start(Servers.plain().observer(log));
        Wire wire = servers.connect(server);
        wire.get("/hello?1");
        eventually().until(() -> Files.readAllLines(file).size() == 2);

        Path rotated = Files.move(file.getParent(), folder.resolve("rotated"));
        wire.get("/hello?2");
        assertThat(servers.log.awaitError()).isInstanceOf(IOException.class);
        Files.createDirectory(file.getParent());
        wire.get("/hello?3");
        server.close();
        assertThat(rotated.resolve("access.log"))
                .content()
                .startsWith("earlier\n")
                .contains("/hello?1 ")
                .hasLineCount(2);
        assertThat(file).content().contains("/hello?3 ").hasLineCount(1);
        assertThat(log.dropped()).isEqualTo(1);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void theRequestThatEndsLastAfterSigtermIsInTheFile() throws Exception {
        Path file = folder.resolve("access.log");
        try (Fork fork = new Fork(folder, Fork.java("-DaccessLog=" + file), "PT10S")) {
            Wire idle = servers.connect(fork.address);
            idle.get("/hello");
            Wire busy = servers.connect(fork.address).request("GET /hold");
            fork.awaitOutput("holding");
            fork.terminate();
            idle.assertClosed();
            fork.release();
            assertThat(busy.readLast().body()).isEqualTo("released");
            result(fork.process.onExit());
        }
        assertThat(Files.readAllLines(file))
                .map(line -> parse(line, Format.COMMON).get("target"))
                .containsExactlyInAnyOrder("/hello", "/hold");
    }
}
