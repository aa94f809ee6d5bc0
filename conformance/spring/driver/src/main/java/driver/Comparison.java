package driver;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Plays every case against both servers and compares the replies. The arguments are the file of known differences, and then for
 * Tomcat and for Treadle the ports of the default application, the tuned one and its management server.
 */
final class Comparison {
    private Comparison() {}

    static void main(String[] arguments) throws Exception {
        var known = new KnownDifferences(Path.of(arguments[0]));
        int[] ports = Stream.of(arguments).skip(1).mapToInt(Integer::parseInt).toArray();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var tomcat = threads.submit(() -> playAll(ports[0], ports[1], ports[2]));
            var treadle = threads.submit(() -> playAll(ports[3], ports[4], ports[5]));
            compare(tomcat.get(), treadle.get(), known);
        }
        Verdicts.report("every listed difference still occurs", known.stale());
    }

    private static Transcript playAll(int plainPort, int tunedPort, int managementPort) {
        var transcript = new Transcript();
        var plain = new LinkedHashMap<String, Case>();
        MvcCases.addTo(plain);
        SecurityCases.addTo(plain);
        AsyncCases.addTo(plain);
        SocketCases.addTo(plain);
        RequestCases.addTo(plain);
        ResponseCases.addTo(plain);
        play(plain, new Target(plainPort, plainPort, "/raw/ping"), transcript);
        var tuned = new LinkedHashMap<String, Case>();
        TunedCases.addTo(tuned);
        play(tuned, new Target(tunedPort, managementPort, "/shop/raw/ping"), transcript);
        return transcript;
    }

    private static void play(Map<String, Case> cases, Target target, Transcript transcript) {
        cases.forEach((subject, each) -> {
            try {
                each.play(new Visitor(subject, target, transcript));
            } catch (Exception e) {
                transcript.surprises.put(transcript.open(subject + ": the case runs to its end"), e.toString());
            }
        });
    }

    /** Tomcat's replies are held to what the cases expect, and Treadle's to Tomcat's. */
    private static void compare(Transcript tomcat, Transcript treadle, KnownDifferences known) {
        var titles = new LinkedHashSet<>(tomcat.entries.keySet());
        titles.addAll(treadle.entries.keySet());
        for (String title : titles) {
            List<String> theirs = tomcat.entries.getOrDefault(title, List.of("not sent"));
            List<String> ours = treadle.entries.getOrDefault(title, List.of("not sent"));
            var faults = new ArrayList<>(known.unexplained(title, theirs, differing(theirs, ours)));
            if (tomcat.surprises.containsKey(title)) faults.add("on Tomcat: " + tomcat.surprises.get(title));
            if (!faults.isEmpty()) {
                if (treadle.surprises.containsKey(title)) faults.add("on Treadle: " + treadle.surprises.get(title));
                faults.add("Tomcat:  " + String.join(" | ", theirs));
                faults.add("Treadle: " + String.join(" | ", ours));
            }
            Verdicts.report(title, faults);
        }
    }

    /** The lines that only Tomcat has, marked "-", and those that only Treadle has, marked "+". */
    private static List<String> differing(List<String> theirs, List<String> ours) {
        var lines = new ArrayList<String>();
        List<String> theirCommon = common(theirs, ours, line -> lines.add("- " + line));
        List<String> ourCommon = common(ours, theirs, line -> lines.add("+ " + line));
        if (!theirCommon.equals(ourCommon)) lines.add("+ another order");
        return lines;
    }

    private static List<String> common(List<String> lines, List<String> others, Consumer<String> unmatched) {
        var left = new ArrayList<>(others);
        var common = new ArrayList<String>();
        for (String line : lines) {
            if (left.remove(line)) common.add(line);
            else unmatched.accept(line);
        }
        return common;
    }
}
