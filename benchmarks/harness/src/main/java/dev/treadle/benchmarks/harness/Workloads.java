package dev.treadle.benchmarks.harness;

import static dev.treadle.benchmarks.harness.Contender.HELIDON;
import static dev.treadle.benchmarks.harness.Contender.NETTY;
import static dev.treadle.benchmarks.harness.Contender.VERTX;
import static dev.treadle.benchmarks.harness.Target.lessThan;
import static dev.treadle.benchmarks.harness.Target.rateWithin;
import static dev.treadle.benchmarks.harness.Target.times;
import static dev.treadle.benchmarks.harness.Target.underMillis;

import java.util.List;

/** Every workload and its targets, in the order of the report. */
final class Workloads {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * 1024;
    private static final int HUNDRED_MB = 100_000_000;

    private static final Timing FULL = new Timing(10, 3);
    private static final Timing SHORT = new Timing(10, 2);
    // Copying sets the cost of a large body, and little of that waits for the JIT.
    private static final Timing BULK = new Timing(3, 2);

    private static final List<Target> GENERAL = List.of(times(2, HELIDON), times(1, VERTX));

    static final List<Workload> ALL = List.of(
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
                    "jars", "size of the server's jars", new JarSize(), List.of(lessThan(NETTY), lessThan(HELIDON))),
            general("routes", "200 routes with two parameters", Wrk.shaped(256, Call.ITEM, "routes", "200"), SHORT)
                    .without(NETTY),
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
            // Last, because it leaves the kernel with many sockets in TIME_WAIT.
            general(
                    "connect",
                    "hello on a new connection per request, 64 at once",
                    Wrk.shaped(64, Call.HELLO, "close"),
                    SHORT));

    private Workloads() {}

    private static Workload general(String name, String description, Wrk load, Timing timing) {
        return new Workload(name, description, new CpuPerRequest(load, timing), GENERAL);
    }
}
