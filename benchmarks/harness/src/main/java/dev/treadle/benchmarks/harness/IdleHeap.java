package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The live heap that a connection holds after one request, over that of the same server with no connection. */
record IdleHeap(int connectionCount) implements Method {
    // Enough to load every class and fill every per-loop cache before the baseline is taken.
    private static final int WARM_UP_CONNECTIONS = 100;

    @Override
    public String unit() {
        return "bytes";
    }

    /** A count of bytes does not drift with the machine's speed. */
    @Override
    public int runs(Options options) {
        return 1;
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options) {
        return () -> {
            try (ServerProcess process = ServerProcess.launch(server, workload, options)) {
                for (int i = 0; i < WARM_UP_CONNECTIONS; i++) {
                    process.check(Call.HELLO);
                }
                long baseline = heapWith(0, process);
                return Run.of((double) (heapWith(connectionCount, process) - baseline) / connectionCount);
            }
        };
    }

    private static long heapWith(int count, ServerProcess process) throws IOException, InterruptedException {
        List<Connection> connections = new ArrayList<>();
        try {
            while (connections.size() < count) {
                connections.add(new Connection(process.port()));
                connections.getLast().call(Call.HELLO);
            }
            process.settle();
            long bytes = process.liveHeapBytes();
            // A server that had dropped idle connections would look lean, so each must still answer.
            for (Connection connection : connections) {
                connection.call(Call.HELLO);
            }
            return bytes;
        } finally {
            for (Connection connection : connections) {
                connection.close();
            }
        }
    }
}
