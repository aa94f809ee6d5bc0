package dev.treadle.benchmarks.harness;

import static dev.treadle.benchmarks.harness.Contender.APACHE;
import static dev.treadle.benchmarks.harness.Contender.GRPC_JAVA;
import static dev.treadle.benchmarks.harness.Contender.GRPC_VIRTUAL;
import static dev.treadle.benchmarks.harness.Contender.HELIDON;
import static dev.treadle.benchmarks.harness.Contender.JDK;
import static dev.treadle.benchmarks.harness.Contender.NETTY;
import static dev.treadle.benchmarks.harness.Contender.VERTX;
import static dev.treadle.benchmarks.harness.Target.lessThan;
import static dev.treadle.benchmarks.harness.Target.rateWithin;
import static dev.treadle.benchmarks.harness.Target.times;
import static dev.treadle.benchmarks.harness.Target.underMillis;

import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.harness.H2load.Shape;
import dev.treadle.benchmarks.harness.H2load.Wire;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Every workload and its targets, in the order of the report. */
final class Workloads {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * 1024;
    private static final int HUNDRED_MB = 100_000_000;

    private static final Timing FULL = new Timing(10, 3);
    private static final Timing SHORT = new Timing(10, 2);
    // Copying sets the cost of a large body, and little of that waits for the JIT.
    private static final Timing BULK = new Timing(3, 2);
    // On one core, the JIT is not done with the JDK's client after 10 s.
    private static final Timing LONG_WARM_UP = new Timing(20, 2);

    // A run must hold enough requests that the one which its end cuts off matters little.
    private static final Timing SLOW = new Timing(10, 5);

    private static final List<Target> GENERAL = List.of(times(2, HELIDON), times(1, VERTX));

    private static final List<Workload> HTTP1 = List.of(
            new Workload(
                    "hello",
                    "13 bytes, 256 connections",
                    new CpuPerRequest(Wrk.of(256, Call.HELLO), FULL),
                    List.of(times(1.05, NETTY), times(1.35, HELIDON))),
            new Workload(
                    "browser",
                    "hello with browser headers that differ per request",
                    new CpuPerRequest(Wrk.shaped(256, Call.HELLO, "browser"), FULL),
                    List.of(times(1.05, NETTY), times(1.6, HELIDON))),
            new Workload(
                    "pipelined",
                    "hello, pipelined by 16",
                    new CpuPerRequest(Wrk.shaped(256, Call.HELLO, "pipelined", "16"), FULL),
                    List.of(times(1.15, NETTY), times(2, HELIDON))),
            new Workload(
                    "sleep",
                    "the handler sleeps 20 ms, 2,000 connections",
                    new CpuPerRequest(Wrk.of(2000, Call.SLEEP), FULL),
                    List.of(times(2.5, HELIDON))),
            new Workload(
                    "single",
                    "hello on one connection",
                    new CpuPerRequest(Wrk.of(1, Call.HELLO), FULL),
                    List.of(times(1, HELIDON), rateWithin(5, NETTY))),
            new Workload(
                    "saturation",
                    "p99 of a 20 ms handler while 256 connections call a 30 µs one",
                    new Saturation(Wrk.of(256, Call.CPU), FULL),
                    List.of(underMillis(100))),
            new Workload("idle", "heap per idle connection, at 10,000", new IdleHeap(10_000), List.of(times(2, NETTY))),
            new Workload(
                    "launch", "JVM launch to first reply, default heap", new LaunchTime(), List.of(times(2, NETTY))),
            new Workload(
                    "memory",
                    "resident memory after launch, default heap",
                    new ResidentMemory(),
                    List.of(lessThan(NETTY), lessThan(HELIDON))),
            new Workload(
                    "jars",
                    "the jars for HTTP/1.1 and a router; Helidon's lack HTTP/2, WebSocket and SSE",
                    new JarSize(),
                    List.of(lessThan(NETTY), lessThan(HELIDON))),
            general("routes", "200 routes with two parameters", Wrk.shaped(256, Call.ITEM, "routes", "200"), SHORT)
                    .beside(VERTX, HELIDON),
            general("bytes-16k", "a reply of 16 KiB, 256 connections", Wrk.of(256, Call.bytes(16 * KIB)), SHORT),
            general("bytes-1m", "a reply of 1 MiB, 16 connections", Wrk.of(16, Call.bytes(MIB)), BULK),
            general("bytes-100m", "a reply of 100 MB, one connection", Wrk.of(1, Call.bytes(HUNDRED_MB)), BULK),
            general(
                    "echo-1k",
                    "1 KiB read into memory and sent back, 256 connections",
                    Wrk.of(256, Call.echo(KIB)),
                    SHORT),
            general(
                    "echo-1m",
                    "1 MiB read into memory and sent back, 16 connections",
                    Wrk.of(16, Call.echo(MIB)),
                    BULK),
            general(
                    "upload",
                    "100 MB streamed in and counted, one connection",
                    Wrk.of(1, Call.upload(HUNDRED_MB)),
                    BULK),
            general("file-1m", "a file of 1 MiB, 16 connections", Wrk.of(16, Call.FILE), BULK)
                    .with(Setup.ROUTES),
            general(
                            "stream-1m",
                            "1 MiB of unknown length in writes of 8 KiB, 16 connections",
                            Wrk.of(16, Call.STREAM),
                            BULK)
                    .with(Setup.ROUTES),
            helloAlone("hello-deadline", "hello with a server-wide deadline", Setup.DEADLINE),
            helloAlone("hello-pool", "hello on a pool of platform threads, one per core", Setup.POOL),
            // Last, because it leaves the kernel with many sockets in TIME_WAIT.
            general(
                    "connect",
                    "hello on a new connection per request, 64 at once",
                    Wrk.shaped(64, Call.HELLO, "close"),
                    SHORT));

    private static final List<Workload> H2 = List.of(
            new Workload(
                            "h2",
                            "hello over cleartext HTTP/2, 16 connections of 32 streams",
                            new CpuPerRequest(new H2load(Wire.H2C, 16, 32, Call.HELLO), SHORT),
                            List.of(times(2, VERTX)))
                    .with(Setup.H2),
            general(
                            "h2-browser",
                            "h2 with browser headers and 4,000 paths",
                            new H2load(Wire.H2C, 16, 32, Call.PAGE, Shape.BROWSER),
                            SHORT)
                    .with(Setup.H2),
            general(
                            "h2-1m",
                            "a reply of 1 MiB, 4 connections of 4 streams",
                            new H2load(Wire.H2C, 4, 4, Call.bytes(MIB)),
                            BULK)
                    .with(Setup.H2),
            general(
                            "h2-echo-1k",
                            "1 KiB read into memory and sent back, 16 connections of 32 streams",
                            new H2load(Wire.H2C, 16, 32, Call.echo(KIB)),
                            SHORT)
                    .with(Setup.H2),
            general(
                            "h2-upload",
                            "100 MB streamed in and counted, one stream",
                            new H2load(Wire.H2C, 1, 1, Call.upload(HUNDRED_MB)),
                            BULK)
                    .with(Setup.H2),
            general("h2-tls", "h2 over TLS", new H2load(Wire.H2_TLS, 16, 32, Call.HELLO), SHORT)
                    .with(Setup.TLS));

    // Connections are few, since each run pays for their handshakes.
    // None is BULK: the JDK's cipher runs at a fraction of its speed until the JIT has put in its intrinsics.
    private static final List<Workload> TLS = List.of(
            general(
                            "tls",
                            "hello over HTTP/1.1 and TLS, 32 connections",
                            Wrk.of(32, Call.HELLO).overTls(),
                            SHORT)
                    .with(Setup.TLS),
            general(
                            "tls-1m",
                            "a reply of 1 MiB over TLS, 16 connections",
                            Wrk.of(16, Call.bytes(MIB)).overTls(),
                            SHORT)
                    .with(Setup.TLS),
            general("tls-connect", "hello after a full handshake per request, 16 at once", H2load.HANDSHAKES, SHORT)
                    .with(Setup.TLS));

    private static final List<Workload> STREAMS = List.of(
            messages("ws-echo", "a WebSocket text of 64 bytes sent back, 256 connections", Traffic.WS_ECHO, SHORT),
            messages("ws-echo-64k", "a WebSocket text of 64 KiB sent back, 16 connections", Traffic.WS_ECHO_64K, SHORT),
            messages("ws-broadcast", "each published text goes to 1,000 WebSockets", Traffic.WS_BROADCAST, SHORT),
            messages("sse", "each published event goes to 10,000 subscribers", Traffic.SSE, SHORT));

    private static final List<Workload> CLIENT = List.of(
            new Workload(
                            "downstream",
                            "the handler calls a hello server, 256 connections",
                            new CpuPerRequest(Wrk.of(256, Call.DOWNSTREAM), FULL),
                            List.of(times(1.3, VERTX), times(2.5, HELIDON)))
                    .with(Setup.DOWNSTREAM)
                    .calling(VERTX, Setup.ROUTES),
            general(
                            "proxy",
                            "a streaming reverse proxy before a hello server, 256 connections",
                            Wrk.of(256, Call.PAGE),
                            SHORT)
                    .with(Setup.DOWNSTREAM)
                    .calling(VERTX, Setup.ROUTES),
            client("client-get", "the client alone gets 13 bytes", Calls.GET, Setup.ROUTES, VERTX, JDK, APACHE),
            client("client-post", "it posts 1 KiB and gets it back", Calls.POST, Setup.ROUTES, VERTX, JDK, APACHE),
            client("client-1m", "it reads a reply of 1 MiB into memory", Calls.LARGE, Setup.ROUTES, VERTX, JDK, APACHE),
            client(
                    "client-h2",
                    "it gets 13 bytes over one cleartext HTTP/2 connection",
                    Calls.H2,
                    Setup.H2,
                    VERTX,
                    JDK),
            client("client-tls", "it gets 13 bytes over HTTP/1.1 and TLS", Calls.TLS, Setup.TLS, VERTX, JDK, APACHE));

    private static final List<Workload> GRPC = List.of(
            grpc(
                    "grpc-unary",
                    "13 bytes sent back, 16 connections of 32 streams",
                    GrpcLoad.unary(16, 32, 13),
                    List.of(times(2, GRPC_JAVA))),
            grpc(
                    "grpc-stream",
                    "1,000 messages of 64 bytes a call, 4 connections of 4 streams",
                    GrpcLoad.streaming(4, 4, 64),
                    List.of()),
            grpc("grpc-1m", "1 MB sent back, 4 connections of 4 streams", GrpcLoad.unary(4, 4, 1_000_000), List.of()),
            new Workload(
                            "grpc-channel",
                            "blocking unary calls through one channel, " + Calls.H2.callers() + " callers",
                            new CpuPerRequest(new ClientCalls(Calls.H2), LONG_WARM_UP),
                            List.of())
                    .with(Setup.GRPC_CLIENT)
                    .beside(GRPC_JAVA)
                    .calling(GRPC_JAVA, Setup.GRPC));

    private static final List<Workload> WEB = List.of(
            general(
                            "json-1k",
                            "1 KiB of JSON parsed into records and sent back, 256 connections",
                            WebLoad.json(256, KIB),
                            SHORT)
                    .with(Setup.WEB),
            general("json-1m", "the same with 1 MiB, 16 connections", WebLoad.json(16, MIB), SHORT)
                    .with(Setup.WEB),
            general("static-1k", "a static file of 1 KiB, 256 connections", WebLoad.file("http", 256, KIB), SHORT)
                    .with(Setup.WEB),
            general("static-100m", "a static file of 100 MB, one connection", WebLoad.file("http", 1, HUNDRED_MB), BULK)
                    .with(Setup.WEB),
            general(
                            "static-tls-1k",
                            "a static file of 1 KiB over TLS, 32 connections",
                            WebLoad.file("https", 32, KIB),
                            SHORT)
                    .with(Setup.WEB_TLS),
            general(
                            "static-tls-100m",
                            "a static file of 100 MB over TLS, one connection",
                            WebLoad.file("https", 1, HUNDRED_MB),
                            SLOW)
                    .with(Setup.WEB_TLS),
            besideVertx(
                    "form-disk",
                    "a multipart upload of 100 MB spilled to disk, one connection",
                    WebLoad.multipart("/form/disk", HUNDRED_MB),
                    Setup.WEB),
            besideVertx(
                    "form-stream",
                    "the same, streamed and counted",
                    WebLoad.multipart("/form/stream", HUNDRED_MB),
                    Setup.WEB),
            besideVertx("gzip", "50 KB of text compressed at level 1, 16 connections", WebLoad.gzip(16), Setup.GZIP),
            new Workload(
                            "hello-observed",
                            "hello with metrics and an access log, beside hello without",
                            new CpuPerRequest(Wrk.of(256, Call.HELLO), FULL),
                            List.of(Target.addsUnder(15)))
                    .with(Setup.OBSERVED)
                    .beside(Contender.TREADLE_PLAIN));

    record Group(String name, List<Workload> workloads) {}

    static final List<Group> GROUPS = List.of(
            new Group("http1", HTTP1),
            new Group("h2", H2),
            new Group("tls", TLS),
            new Group("streams", STREAMS),
            new Group("client", CLIENT),
            new Group("grpc", GRPC),
            new Group("web", WEB),
            new Group("spring", FrameworkWorkloads.SPRING),
            new Group("rest", FrameworkWorkloads.REST));

    static final List<Workload> ALL =
            GROUPS.stream().flatMap(group -> group.workloads().stream()).toList();

    private Workloads() {}

    /** What each name on the command line stands for. A group hides its namesake, which is then NAME-hello. */
    static Map<String, List<Workload>> byName() {
        Map<String, List<Workload>> names = new LinkedHashMap<>();
        GROUPS.forEach(group -> names.put(group.name(), group.workloads()));
        ALL.forEach(row -> names.put(names.containsKey(row.name()) ? row.name() + "-hello" : row.name(), List.of(row)));
        return names;
    }

    private static Workload messages(String name, String description, Traffic traffic, Timing timing) {
        return new Workload(name, description, new CpuPerMessage(traffic, timing), GENERAL).with(Setup.STREAMS);
    }

    private static Workload client(String name, String description, Calls calls, Setup backend, Contender... peers) {
        List<Target> targets =
                Stream.of(peers).map(peer -> times(peer == VERTX ? 1 : 2, peer)).toList();
        Method method = new CpuPerRequest(new ClientCalls(calls), LONG_WARM_UP);
        return new Workload(name, description + ", " + calls.callers() + " callers", method, targets)
                .with(Setup.CLIENT)
                .beside(peers)
                .calling(VERTX, backend);
    }

    private static Workload grpc(String name, String description, Load load, List<Target> targets) {
        return new Workload(name, description, new CpuPerRequest(load, SHORT), targets)
                .with(Setup.GRPC)
                .beside(GRPC_JAVA, GRPC_VIRTUAL);
    }

    /** Helidon's multipart and gzip modules are not among the suite's libraries. */
    private static Workload besideVertx(String name, String description, Load load, Setup setup) {
        return new Workload(name, description, new CpuPerRequest(load, SLOW), List.of(times(1, VERTX)))
                .with(setup)
                .beside(VERTX);
    }

    private static Workload helloAlone(String name, String description, Setup setup) {
        return new Workload(name, description, new CpuPerRequest(Wrk.of(256, Call.HELLO), SHORT), List.of())
                .with(setup)
                .beside();
    }

    private static Workload general(String name, String description, Load load, Timing timing) {
        return new Workload(name, description, new CpuPerRequest(load, timing), GENERAL);
    }
}
