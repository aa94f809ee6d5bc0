package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Calls;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A load that the client under test makes itself, when curl tells it to. Any wrong reply fails the run. */
record ClientCalls(Calls calls) implements Load {
    private static final Pattern SUMMARY = Pattern.compile("summary (\\d+) (\\d+)");

    /** A lone first call also lets a client settle on one HTTP/2 connection. */
    @Override
    public void checkSample(ServerProcess process) throws IOException, InterruptedException {
        summary(Child.outputOf(order(process.port(), 0)));
    }

    @Override
    public List<String> command(Options options, int port, int seconds) {
        List<String> command = new ArrayList<>(options.onLoadCores());
        command.addAll(order(port, seconds));
        return command;
    }

    @Override
    public Summary summary(String output) throws IOException {
        Matcher line = SUMMARY.matcher(output);
        if (!line.find()) {
            throw new IOException("a call failed: " + output.strip());
        }
        long count = Long.parseLong(line.group(1));
        return new Summary(count, count * 1e9 / Long.parseLong(line.group(2)), Double.NaN, 0, 0);
    }

    private List<String> order(int port, int seconds) {
        String uri = "http://" + Connection.HOST + ":" + port + "/" + calls.name() + "/" + seconds;
        return List.of("curl", "-sS", "--noproxy", Connection.HOST, "--max-time", Integer.toString(20 + seconds), uri);
    }
}
