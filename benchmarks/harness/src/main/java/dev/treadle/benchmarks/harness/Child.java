package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** A process started by the harness. It ends when it is closed, and at the latest with the harness. */
final class Child implements AutoCloseable {
    // Both are guarded by Child.class.
    private static final Set<Process> RUNNING = new HashSet<>();
    private static boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Child::endAll));
    }

    private final Process process;
    private final List<String> command;

    private Child(Process process, List<String> command) {
        this.process = process;
        this.command = command;
    }

    static Child start(List<String> command) throws IOException {
        return start(new ProcessBuilder(command));
    }

    static Child start(ProcessBuilder builder) throws IOException {
        synchronized (Child.class) {
            if (!exiting) {
                Process process = builder.redirectErrorStream(true).start();
                RUNNING.add(process);
                return new Child(process, builder.command());
            }
        }
        // After Ctrl-C nothing may start or be reported as failed; the JVM halts once the hook is done.
        while (true) {
            LockSupport.park();
        }
    }

    /** Runs the command to its end and returns what it printed. */
    static String outputOf(List<String> command) throws IOException, InterruptedException {
        try (Child child = start(command)) {
            return child.output();
        }
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Waits for the process to end, and throws if it failed. */
    String output() throws IOException, InterruptedException {
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(
                    String.join(" ", command) + " ended with status " + process.exitValue() + ": " + output.strip());
        }
        return output;
    }

    @Override
    public void close() {
        end(process);
        synchronized (Child.class) {
            RUNNING.remove(process);
        }
    }

    private static synchronized void endAll() {
        exiting = true;
        RUNNING.forEach(Child::end);
    }

    /** SIGKILL, since a suspended process would not act on SIGTERM. */
    private static void end(Process process) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
