package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A load made by h2load. It also serves for new TLS connections, where wrk would resume sessions. */
record H2load(Wire wire, int connections, int streams, Call call, Shape shape) implements Load {
    enum Wire {
        H2C("http", "h2c"),
        H2_TLS("https", "h2"),
        HTTP1_TLS("https", "http/1.1");

        private final String scheme;
        private final String protocol;

        Wire(String scheme, String protocol) {
            this.scheme = scheme;
            this.protocol = protocol;
        }
    }

    enum Shape {
        PLAIN,
        /** A browser's headers, and a different path under the call's each time. */
        BROWSER,
        /** A connection per request. h2load keeps no session, so each handshake is a full one. */
        CLOSE
    }

    static final H2load HANDSHAKES = new H2load(Wire.HTTP1_TLS, 16, 1, Call.HELLO, Shape.CLOSE);

    private static final int HANDSHAKES_PER_SECOND = 1000;
    private static final int PATHS = 4000;
    private static final Pattern SUMMARY = Pattern.compile(
            "(?s)finished in \\S+ (?<rate>[\\d.]+) req/s.* (?<succeeded>\\d+) succeeded, (?<failed>\\d+) failed, "
                    + "(?<errored>\\d+) errored.* (?<redirects>\\d+) 3xx.*\\((?<data>\\d+)\\) data");

    H2load(Wire wire, int connections, int streams, Call call) {
        this(wire, connections, streams, call, Shape.PLAIN);
    }

    @Override
    public void checkSample(ServerProcess process) throws IOException, InterruptedException {
        if (wire == Wire.HTTP1_TLS) {
            process.check(call);
            return;
        }
        String head = nghttp(process.port(), List.of("--verbose", "--null-out"));
        for (String field : List.of(":status: 200", "content-type: " + Work.CONTENT_TYPE, "date: ")) {
            call.expect(head.contains(") " + field), "no \"" + field + "\" over HTTP/2");
        }
        call.expect(nghttp(process.port(), List.of()).equals(call.reply().get()), "a wrong body over HTTP/2");
    }

    @Override
    public List<String> command(Options options, int port, int seconds) throws IOException {
        List<String> command = new ArrayList<>(options.onLoadCores());
        // h2load never ends if its time runs out during a handshake, so a load of handshakes is given a count.
        String length = shape == Shape.CLOSE ? "-n" + seconds * HANDSHAKES_PER_SECOND : "-D" + seconds;
        command.addAll(List.of("timeout", "--foreground", Integer.toString(20 + 5 * seconds)));
        command.addAll(List.of("h2load", "-c" + connections, "-m" + streams, length));
        if (wire != Wire.H2C) {
            command.add("--npn-list=" + wire.protocol);
        }
        command.addAll(
                switch (shape) {
                    case PLAIN -> List.of();
                    case BROWSER ->
                        Stream.concat(
                                        browserHeaders(),
                                        Stream.of("--input-file=" + Fixtures.write("uris.txt", uris(port))))
                                .toList();
                    case CLOSE -> List.of("--header=connection: close");
                });
        command.addAll(request(port));
        return command;
    }

    @Override
    public Summary summary(String output) throws IOException {
        Matcher figures = SUMMARY.matcher(output);
        boolean agreed = output.contains("Application protocol: " + wire.protocol + "\n")
                && (wire == Wire.H2C || output.contains("Cipher: " + Setup.CIPHER));
        if (!agreed || !figures.find()) {
            throw new IOException("h2load printed no summary for " + wire + ": " + output.strip());
        }
        long requests = count(figures, "succeeded");
        long errored = count(figures, "errored");
        long badStatuses = count(figures, "failed") - errored + count(figures, "redirects");
        // The replies that the end of the run cut off have added some of their bytes.
        long size = call.reply().get().length();
        long surplus = count(figures, "data") - requests * size;
        call.expect(
                badStatuses + errored > 0 || (surplus >= 0 && surplus <= size * connections * streams),
                figures.group("data") + " bytes in " + requests + " replies of " + size);
        return new Summary(requests, Double.parseDouble(figures.group("rate")), Double.NaN, badStatuses, errored);
    }

    String nghttp(int port, List<String> flags) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("nghttp", "--no-verify-peer", "--no-dep", "--timeout=20"));
        command.addAll(flags);
        command.addAll(request(port));
        return Child.outputOf(command);
    }

    /** The arguments that h2load and nghttp share. */
    private List<String> request(int port) throws IOException {
        return call.bodyBytes() == 0
                ? List.of(uri(port))
                : List.of("--data=" + Fixtures.filler(call.bodyBytes()), uri(port));
    }

    private String uri(int port) {
        return wire.scheme + "://" + Connection.HOST + ":" + port + call.path();
    }

    private String uris(int port) {
        return new Random(1)
                .longs(PATHS)
                .mapToObj(id -> uri(port) + "-" + Long.toHexString(id) + "\n")
                .collect(Collectors.joining());
    }

    /** h2load cannot vary them, but neither does a browser on one connection. */
    private static Stream<String> browserHeaders() {
        return """
            sec-ch-ua: "Chromium";v="140", "Google Chrome";v="140", "Not_A Brand";v="24"
            sec-ch-ua-mobile: ?0
            sec-ch-ua-platform: "Linux"
            upgrade-insecure-requests: 1
            user-agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) \
            Chrome/140.0.0.0 Safari/537.36
            accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8
            sec-fetch-site: same-origin
            sec-fetch-mode: navigate
            sec-fetch-user: ?1
            sec-fetch-dest: document
            referer: https://example.com/articles/5f0c2a9be1d47
            accept-encoding: gzip, deflate, br, zstd
            accept-language: en-US,en;q=0.9
            cookie: sid=9b1f4c7e02d85a36e7c4b9a1f03d6e58; csrf=4e7a1c9d03b6f825a7d1e4c0; prefs=c3a85f1e7d2b9046
            priority: u=0, i
            """.lines().map("--header="::concat);
    }

    private static long count(Matcher figures, String name) {
        return Long.parseLong(figures.group(name));
    }
}
