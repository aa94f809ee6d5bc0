package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.benchmarks.common.Prose;
import dev.treadle.benchmarks.common.Setup;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.StringJoiner;

/**
 * A load made by wrk whose bodies are files, and which curl checks. It is a POST if it has a body.
 *
 * @param header one more for the request
 * @param replyHead the reply's media type, and after a space its coding if it has one
 */
record WebLoad(
        String scheme,
        int connections,
        String path,
        String header,
        Optional<Content> body,
        String replyHead,
        Content reply)
        implements Load {
    private static final String BOUNDARY = "----WebKitFormBoundaryq3Zl8TnV0cR5xYb2";

    /** Writes its file only when a workload needs it. */
    interface Content {
        Path file() throws IOException;
    }

    static WebLoad json(int connections, int bytes) {
        Content order = () -> Fixtures.write("order.json", order(bytes));
        String type = "application/json";
        return new WebLoad("http", connections, "/json", "Content-Type: " + type, Optional.of(order), type, order);
    }

    static WebLoad file(String scheme, int connections, int bytes) {
        String name = Setup.STATIC_FILES + "/" + Setup.fileName(bytes);
        Content file = () -> Fixtures.filler(name, bytes);
        return new WebLoad(scheme, connections, "/" + name, "Accept: */*", Optional.empty(), "text/plain", file);
    }

    static WebLoad multipart(String path, int bytes) {
        return new WebLoad(
                "http",
                1,
                path,
                "Content-Type: multipart/form-data; boundary=" + BOUNDARY,
                Optional.of(() -> Fixtures.once("form-" + bytes, () -> form(bytes))),
                "text/plain",
                () -> Fixtures.write("count.txt", Integer.toString(bytes)));
    }

    static WebLoad gzip(int connections) {
        Content text = () -> Fixtures.write("prose.txt", Prose.TEXT);
        return new WebLoad(
                "http", connections, "/text", "Accept-Encoding: gzip", Optional.empty(), "text/plain gzip", text);
    }

    @Override
    public void checkSample(ServerProcess process) throws IOException, InterruptedException {
        Path expected = reply.file();
        Path received = Fixtures.write("received", "");
        List<String> command = new ArrayList<>(List.of("curl", "--disable", "--silent", "--show-error", "--fail"));
        command.addAll(List.of("--noproxy", "*", "--max-time", "60", "--insecure", "--http1.1", "--compressed"));
        command.addAll(List.of("--header", header, "--header", "Expect:", "--output", received.toString()));
        command.addAll(List.of("--write-out", "%{content_type} %header{content-encoding}"));
        if (body.isPresent()) {
            command.addAll(List.of("--data-binary", "@" + body.get().file()));
        }
        command.add(scheme + "://" + Connection.HOST + ":" + process.port() + path);
        String head =
                Child.outputOf(command).replaceFirst("; ?charset=\\S+", "").strip();
        call().expect(head.equals(replyHead), head);
        call().expect(Files.mismatch(received, expected) < 0, "a wrong body, which is in " + received);
        Files.delete(received);
    }

    @Override
    public List<String> command(Options options, int port, int seconds) throws IOException {
        reply.file(); // A static file must be there even if no sample was checked.
        List<String> command = new ArrayList<>(wrk().command(options, port, seconds));
        if (body.isPresent()) {
            command.add(body.get().file().toString());
        }
        return command;
    }

    @Override
    public Summary summary(String output) throws IOException {
        return wrk().summary(output);
    }

    private Wrk wrk() {
        return new Wrk(scheme, connections, call(), List.of("custom", header));
    }

    private Call call() {
        return new Call(path, 0, () -> "");
    }

    /** An order of at least that size, as Jackson writes it. */
    private static String order(int bytes) {
        Random random = new Random(1);
        Prose prose = new Prose();
        StringJoiner json = new StringJoiner(",", "{\"id\":90210,\"customer\":\"Ada Lovelace\",\"lines\":[", "]}");
        while (json.length() < bytes) {
            json.add(String.format(
                    Locale.ROOT,
                    "{\"sku\":\"%08x\",\"title\":\"%s\",\"quantity\":%d,\"price\":%s,\"gift\":%b,\"tags\":[\"%s\",\"%s\"]}",
                    random.nextInt(),
                    prose.words(4),
                    random.nextInt(1, 100),
                    random.nextInt(100, 100_000) / 100.0,
                    random.nextBoolean(),
                    prose.words(1),
                    prose.words(1)));
        }
        return json.toString();
    }

    /** One file of random bytes, which like a photo or an archive has line ends and dashes anywhere. */
    private static byte[] form(int bytes) {
        byte[] content = new byte[bytes];
        new Random(1).nextBytes(content);
        var form = new ByteArrayOutputStream(bytes + 1024);
        form.writeBytes(("--" + BOUNDARY + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.bin\"\r\n"
                        + "Content-Type: application/octet-stream\r\n\r\n")
                .getBytes(UTF_8));
        form.writeBytes(content);
        form.writeBytes(("\r\n--" + BOUNDARY + "--\r\n").getBytes(UTF_8));
        return form.toByteArray();
    }
}
