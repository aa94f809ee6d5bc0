package dev.treadle.benchmarks.common;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the routes compute, and the constants on which all servers agree. */
public final class Work {
    public static final String HOST = "127.0.0.1";
    public static final String CONTENT_TYPE = "text/plain; charset=utf-8";
    public static final String HELLO = "Hello, World!";
    public static final int SLEEP_MILLIS = 20;
    public static final int ROUTES = 200;
    public static final int BACKLOG = 8192;
    /** The size of a peer's pool of connections, which is Treadle's default bound on calls to a host. */
    public static final int POOL_SIZE = 512;
    /** The system property that holds the port of the server which a workload calls. */
    public static final String BACKEND_PORT = "backendPort";

    public static final String GRPC_SERVICE = "benchmark.Echo";
    /** How many times the streaming method sends its request back. */
    public static final int GRPC_REPEATS = 1000;

    private static final long SPIN_NANOS = 30_000;
    private static final Set<String> BODY_SIZES = Set.of("8192", "16384", "1048576", "100000000");
    private static final Map<String, byte[]> BODIES = new ConcurrentHashMap<>();

    private Work() {}

    public static int backendPort() {
        return Integer.parseInt(System.getProperty(BACKEND_PORT));
    }

    /** Keeps the calling thread busy for 30 µs. */
    public static void spin() {
        long start = System.nanoTime();
        while (System.nanoTime() - start < SPIN_NANOS) {
            // No onSpinWait: a hypervisor may answer that hint by taking the core away.
        }
    }

    /** The reply of {@code /api/rN/{id}/items/{item}}. */
    public static String item(int route, String id, String item) {
        return "route " + route + ", id " + id + ", item " + item;
    }

    /** The shared body of {@code /bytes/{size}}, built on first use so that it costs nothing at launch. */
    public static byte[] body(String size) {
        return BODIES.computeIfAbsent(size, Work::newBody);
    }

    /** Reads the stream to its end and returns how many bytes it held. */
    public static long count(InputStream in) throws IOException {
        byte[] buffer = new byte[64 * 1024];
        long count = 0;
        for (int read; (read = in.read(buffer)) >= 0; ) {
            count += read;
        }
        return count;
    }

    /** What each write of {@code /stream} sends. */
    public static byte[] piece() {
        return body(Integer.toString(Setup.WRITE_BYTES));
    }

    /** Writes the reply of {@code /stream}. */
    public static void stream(OutputStream out) throws IOException {
        byte[] piece = piece();
        for (int sent = 0; sent < Setup.FILE_BYTES; sent += piece.length) {
            out.write(piece);
        }
    }

    private static byte[] newBody(String size) {
        if (!BODY_SIZES.contains(size)) {
            throw new IllegalArgumentException("body size is not one of " + BODY_SIZES);
        }
        byte[] body = new byte[Integer.parseInt(size)];
        Arrays.fill(body, (byte) 'x');
        return body;
    }
}
