package dev.treadle.benchmarks.harness;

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
    private static final List<String> VERTX_FLAGS = List.of(
            "-Dvertx.disableMetrics=true", "-Dvertx.disableWebsockets=true", "-Dvertx.disableContextTimings=true");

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
                Stream.concat(NETTY_FLAGS.stream(), VERTX_FLAGS.stream()).toList();
            case HELIDON -> workload.name().equals("pipelined") ? List.of("-DwriteQueue=8192") : List.of();
        };
    }

    String classPath() throws IOException {
        return target().resolve(OWN_JAR_PREFIX + id() + ".jar") + File.pathSeparator + dependencies();
    }

    /** The jars that a user of this server would ship. */
    List<Path> libraries() throws IOException {
        return Stream.of(dependencies().split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(jar -> !String.valueOf(jar.getFileName()).startsWith(OWN_JAR_PREFIX))
                .toList();
    }

    /** Holds the output of the server's latest launch. */
    Path log() {
        return target().resolve("server.log");
    }

    private String dependencies() throws IOException {
        Path list = target().resolve("classpath.txt");
        if (!Files.exists(list)) {
            throw new IOException(title + " is not built; run without --no-build");
        }
        return Files.readString(list).strip();
    }

    private Path target() {
        return Locations.BENCHMARKS.resolve(id()).resolve("target/quick");
    }
}
