package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A load made by wrk. The shape names a function of {@code requests.lua} and its argument. */
record Wrk(String scheme, int connections, Call call, List<String> shape) implements Load {
    private static final Pattern SUMMARY = Pattern.compile("summary (\\d+) (\\d+) (\\d+) (\\d+) (\\d+)");

    /** Repeats the call as it is. */
    static Wrk of(int connections, Call call) {
        return call.bodyBytes() == 0
                ? shaped(connections, call, "get")
                : shaped(connections, call, "post", Integer.toString(call.bodyBytes()));
    }

    static Wrk shaped(int connections, Call call, String... shape) {
        return new Wrk("http", connections, call, List.of(shape));
    }

    Wrk overTls() {
        return new Wrk("https", connections, call, shape);
    }

    @Override
    public void checkSample(ServerProcess process) throws IOException {
        process.check(call);
    }

    /** Bad statuses are those from 400 up. */
    @Override
    public Summary summary(String output) throws IOException {
        Matcher line = SUMMARY.matcher(output);
        if (!line.find()) {
            throw new IOException("wrk printed no summary: " + output.strip());
        }
        long requests = Long.parseLong(line.group(1));
        long micros = Long.parseLong(line.group(2));
        // wrk's correction for coordinated omission breaks its histogram under pipelining, and then it gives 0.
        long p99Micros = Long.parseLong(line.group(3));
        return new Summary(
                requests,
                requests * 1e6 / micros,
                p99Micros == 0 ? Double.NaN : p99Micros / 1e3,
                Long.parseLong(line.group(4)),
                Long.parseLong(line.group(5)));
    }

    @Override
    public List<String> command(Options options, int port, int seconds) {
        List<String> command = new ArrayList<>(options.onLoadCores());
        command.addAll(List.of("wrk", "-t1", "-c" + connections, "-d" + seconds + "s", "--timeout", "10s"));
        command.addAll(List.of(
                "-s", Locations.BENCHMARKS.resolve("harness/requests.lua").toString()));
        command.addAll(List.of(scheme + "://" + Connection.HOST + ":" + port + call.path(), "--"));
        command.addAll(shape);
        return command;
    }
}
