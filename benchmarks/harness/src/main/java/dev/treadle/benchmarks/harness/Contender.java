package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Setup;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A server under test. Its name in lower case is that of its module and its package. */
enum Contender {
    TREADLE("Treadle", "TreadleServer"),
    NETTY("Netty", "NettyServer"),
    VERTX("Vert.x", "VertxServer"),
    HELIDON("Helidon", "HelidonServer");

    private static final String OWN_JAR_PREFIX = "treadle-benchmarks-";
    // Without the first two, Netty on JDK 25 warns about its native library and gives up Unsafe.
    private static final List<String> NETTY_FLAGS = List.of(
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Dio.netty.leakDetection.level=disabled",
            "-Dio.netty.buffer.checkAccessible=false",
            "-Dio.netty.buffer.checkBounds=false");
    private static final List<String> VERTX_FLAGS =
            List.of("-Dvertx.disableMetrics=true", "-Dvertx.disableContextTimings=true");

    private final String title;
    private final String mainClass;

    Contender(String title, String mainClass) {
        this.title = title;
        this.mainClass = mainClass;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    String title() {
        return title;
    }

    String mainClass() {
        return "dev.treadle.benchmarks." + id() + "." + mainClass;
    }

    /** The JVM flags that give this server its best settings for the workload. */
    List<String> tuning(Workload workload) {
        return switch (this) {
            case TREADLE -> List.of();
            case NETTY -> NETTY_FLAGS;
            case VERTX ->
                Stream.of(
                                NETTY_FLAGS,
                                VERTX_FLAGS,
                                List.of("-Dvertx.disableWebsockets=" + !workload.needs(Setup.STREAMS)))
                        .flatMap(List::stream)
                        .toList();
            case HELIDON -> workload.name().equals("pipelined") ? List.of("-DwriteQueue=8192") : List.of();
        };
    }

    String classPath(Workload workload) throws IOException {
        String basic = target().resolve(OWN_JAR_PREFIX + id() + ".jar") + File.pathSeparator + jars("classpath.txt");
        // Helidon switches on whatever it finds, so the jars of its other protocols are there only when needed.
        return this == HELIDON && workload.setup().isPresent()
                ? basic + File.pathSeparator + jars("protocols.txt")
                : basic;
    }

    /** The jars that a user of this server would ship for HTTP/1.1 with a router. */
    List<Path> libraries() throws IOException {
        return Stream.of(jars("classpath.txt").split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(jar -> !String.valueOf(jar.getFileName()).startsWith(OWN_JAR_PREFIX))
                .toList();
    }

    /** Holds the output of the server's latest launch. */
    Path log() {
        return target().resolve("server.log");
    }

    private String jars(String listName) throws IOException {
        Path list = target().resolve(listName);
        if (!Files.exists(list)) {
            throw new IOException(title + " is not built; run without --no-build");
        }
        return Files.readString(list).strip();
    }

    private Path target() {
        return Locations.BENCHMARKS.resolve(id()).resolve("target/quick");
    }
}
