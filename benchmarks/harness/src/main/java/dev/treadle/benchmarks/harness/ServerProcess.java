package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Work;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.SocketFactory;

/** The JVM of one server, which has given its first reply. */
final class ServerProcess implements AutoCloseable {
    static final Path BACKEND_LOG = Locations.log("backend");

    private static final Duration LAUNCH_TIMEOUT = Duration.ofSeconds(30);
    // The unit of /proc/PID/stat: USER_HZ, which is 100.
    private static final Duration TICK = Duration.ofMillis(10);

    private final Child child;
    private final int port;
    private final SocketFactory sockets;
    private final Duration launchTime;

    private ServerProcess(Child child, int port, SocketFactory sockets, Duration launchTime) {
        this.sockets = sockets;
        this.child = child;
        this.port = port;
        this.launchTime = launchTime;
    }

    static List<String> command(Contender server, Workload workload, Options options, int port)
            throws IOException, InterruptedException {
        List<String> flags = new ArrayList<>(options.jvmFlags());
        if (workload.backend().isPresent()) {
            flags.add("-D" + Work.BACKEND_PORT + "=" + options.backendPort());
        }
        return command(options.onServerCores(), flags, server, workload, options, port);
    }

    static List<String> backendCommand(Workload workload, Options options) throws IOException, InterruptedException {
        Workload.Backend backend = workload.backend().orElseThrow();
        return command(
                options.onLoadCores(),
                List.of(),
                backend.server(),
                workload.with(backend.setup()),
                options,
                options.backendPort());
    }

    static ServerProcess launch(Contender server, Workload workload, Options options)
            throws IOException, InterruptedException {
        int port = freePort();
        return launch(command(server, workload, options, port), server.log(), workload, port);
    }

    static ServerProcess launchBackend(Workload workload, Options options) throws IOException, InterruptedException {
        int port = freePort();
        Workload served = workload.with(workload.backend().orElseThrow().setup());
        return launch(backendCommand(workload, options.withBackendPort(port)), BACKEND_LOG, served, port);
    }

    int port() {
        return port;
    }

    Duration launchTime() {
        return launchTime;
    }

    /** Makes one call on a new connection, and throws unless the reply is right. */
    void check(Call call) throws IOException {
        try (Connection connection = new Connection(sockets.createSocket(), port)) {
            connection.call(call);
        }
    }

    /** User plus system time of all threads. */
    Duration cpuTime() throws IOException {
        String stat = proc("stat");
        // Counted from the third field, since the second, the command's name, may hold spaces.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return TICK.multipliedBy(Long.parseLong(fields[11]) + Long.parseLong(fields[12]));
    }

    long residentBytes() throws IOException {
        String line = proc("status")
                .lines()
                .filter(each -> each.startsWith("VmRSS:"))
                .findFirst()
                .orElseThrow(() -> new IOException("the server has ended"));
        return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
    }

    /** The size of the objects that survive a full collection, which taking the histogram forces. */
    long liveHeapBytes() throws IOException, InterruptedException {
        String histogram =
                Child.outputOf(List.of(Locations.jdkTool("jcmd"), Long.toString(child.pid()), "GC.class_histogram"));
        // A row is "rank: instances bytes class". Fillers are dead space that the collector left in place.
        long bytes = histogram
                .lines()
                .map(line -> line.strip().split(" +", -1))
                .filter(row -> row.length > 3 && row[0].matches("\\d+:") && !row[3].contains("jdk.internal.vm.Filler"))
                .mapToLong(row -> Long.parseLong(row[2]))
                .sum();
        if (bytes == 0) {
            throw new IOException("jcmd gave no histogram: " + histogram.strip());
        }
        return bytes;
    }

    /** Waits up to two seconds for the server to finish what is left of a load, such as closing connections. */
    void settle() throws IOException, InterruptedException {
        for (int attempt = 0; attempt < 40; attempt++) {
            Duration before = cpuTime();
            Thread.sleep(50);
            if (cpuTime().equals(before)) {
                return;
            }
        }
    }

    void suspend() throws IOException, InterruptedException {
        settle();
        signal("STOP");
    }

    void resume() throws IOException, InterruptedException {
        signal("CONT");
    }

    @Override
    public void close() {
        child.close();
    }

    private void signal(String name) throws IOException, InterruptedException {
        requireAlive();
        Child.outputOf(List.of("sh", "-c", "kill -" + name + " " + child.pid()));
    }

    private String proc(String file) throws IOException {
        requireAlive();
        return Files.readString(Path.of("/proc", Long.toString(child.pid()), file));
    }

    private void requireAlive() throws IOException {
        if (!child.isAlive()) {
            throw new IOException("the server has ended");
        }
    }

    private static List<String> command(
            List<String> onCores, List<String> flags, Contender server, Workload workload, Options options, int port)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(onCores);
        command.add(Locations.jdkTool("java"));
        if (!workload.method().usesDefaultHeap()) {
            command.addAll(options.heapFlags());
        }
        command.addAll(server.tuning(workload));
        command.addAll(flags);
        command.addAll(List.of("-cp", server.classPath(workload), server.mainClass(workload), Integer.toString(port)));
        if (workload.setup().isPresent()) {
            command.addAll(
                    List.of(workload.setup().get().name(), Fixtures.forServers().toString()));
        }
        return command;
    }

    private static ServerProcess launch(List<String> command, Path log, Workload workload, int port)
            throws IOException, InterruptedException {
        var builder = new ProcessBuilder(command).redirectOutput(log.toFile());
        SocketFactory sockets = workload.isTls() ? Fixtures.tlsSockets() : SocketFactory.getDefault();
        long start = System.nanoTime();
        Child child = Child.start(builder);
        try {
            awaitFirstReply(child, workload, port, sockets, start + LAUNCH_TIMEOUT.toNanos());
            return new ServerProcess(child, port, sockets, Duration.ofNanos(System.nanoTime() - start));
        } catch (IOException | InterruptedException e) {
            child.close();
            throw e;
        }
    }

    private static void awaitFirstReply(Child child, Workload workload, int port, SocketFactory sockets, long deadline)
            throws IOException, InterruptedException {
        while (child.isAlive() && System.nanoTime() - deadline < 0) {
            try (Connection connection = new Connection(sockets.createSocket(), port)) {
                if (workload.isClient() || workload.isGrpc()) {
                    connection.connect(); // These have no hello, and their load makes a first call of its own.
                } else {
                    connection.call(Call.HELLO);
                }
                return;
            } catch (ConnectException _) {
                Thread.sleep(2);
            }
        }
        throw new IOException(
                child.isAlive()
                        ? "the server did not listen within " + LAUNCH_TIMEOUT.toSeconds() + " s"
                        : "the server ended before its first reply");
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, Connection.ADDRESS)) {
            return socket.getLocalPort();
        }
    }
}
