package io.grpc.testing.integration;

import com.google.common.base.Throwables;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One case, to run against a port on loopback. */
record Trial(String name, int port, boolean tls) {
    interface Runner {
        void run(Trial trial) throws Exception;
    }

    /**
     * Takes a cleartext port, a TLS port and names of cases. Prints {@code case TRANSPORT NAME VERDICT} for each, and
     * exits. A case that skips itself has failed.
     */
    static void runAll(List<String> args, Runner runner) throws InterruptedException {
        for (String name : args.subList(2, args.size())) {
            new Trial(name, Integer.parseInt(args.get(0)), false).report(runner);
            new Trial(name, Integer.parseInt(args.get(1)), true).report(runner);
        }
        System.exit(0); // A case that hangs leaves threads behind.
    }

    private void report(Runner runner) throws InterruptedException {
        FutureTask<Void> task = new FutureTask<>(() -> {
            runner.run(this);
            return null;
        });
        Thread.ofPlatform().name(name).start(task);
        String verdict = "passed";
        try {
            task.get(60, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            verdict = describe(e.getCause());
        } catch (TimeoutException _) {
            task.cancel(true);
            verdict = "did not end in 60 s";
        }
        System.out.println("case " + (tls ? "TLS " : "cleartext ") + name + " " + verdict);
    }

    private static String describe(Throwable failure) {
        Throwable cause = Throwables.getRootCause(failure);
        // Many of their assertions have no message, so only the place tells them apart.
        return Arrays.stream(cause.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith(Trial.class.getPackageName()))
                        .findFirst()
                        .map(frame -> "failed in " + frame.getMethodName() + ", line " + frame.getLineNumber() + ": ")
                        .orElse("failed: ")
                + cause.toString().replaceAll("\\s+", " ");
    }
}
