package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A server or client under test. The module {@code a-b} has the main classes {@code ab.ABServer} and {@code ab.ABClient}. */
enum Contender {
    TREADLE("Treadle"),
    /** What a feature's cost is measured against: Treadle without it. It runs whenever Treadle does. */
    TREADLE_PLAIN("Treadle, plain"),
    NETTY("Netty"),
    VERTX("Vert.x"),
    HELIDON("Helidon"),
    JDK("JDK"),
    APACHE("Apache"),
    GRPC_JAVA("grpc-java"),
    GRPC_VIRTUAL("grpc-java, virtual"),
    TOMCAT("Tomcat"),
    TOMCAT_POOL("Tomcat, pool"),
    JETTY("Jetty"),
    HELIDON_MP("Helidon MP");

    private static final String OWN_JAR_PREFIX = "treadle-benchmarks-";
    // Without the first two, Netty on JDK 25 warns about its native library and gives up Unsafe.
    private static final List<String> NETTY_FLAGS = List.of(
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Dio.netty.leakDetection.level=disabled",
            "-Dio.netty.buffer.checkAccessible=false",
            "-Dio.netty.buffer.checkBounds=false");
    private static final List<String> GRPC_FLAGS = NETTY_FLAGS.stream()
            .map(flag -> flag.replace("-Dio.netty", "-Dio.grpc.netty.shaded.io.netty"))
            .toList();
    private static final List<String> VERTX_FLAGS =
            List.of("-Dvertx.disableMetrics=true", "-Dvertx.disableContextTimings=true");

    private final String title;

    Contender(String title) {
        this.title = title;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String title() {
        return title;
    }

    String mainClass(Workload workload) {
        if (workload.needs(Setup.SPRING)) {
            return "dev.treadle.benchmarks.spring.SpringServer";
        }
        String module = module(workload);
        String name = Stream.of(module.split("-", -1))
                .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                .collect(Collectors.joining("", "", workload.isClient() ? "Client" : "Server"));
        return "dev.treadle.benchmarks." + module.replace("-", "") + "." + name;
    }

    /** The JVM flags that give this server its best settings for the workload. */
    List<String> tuning(Workload workload) {
        return switch (this) {
            case TREADLE, TREADLE_PLAIN, JDK, APACHE, HELIDON_MP -> List.of();
            case TOMCAT, TOMCAT_POOL ->
                List.of(
                        "-Dspring.threads.virtual.enabled=" + (this == TOMCAT),
                        "-Dserver.tomcat.max-keep-alive-requests=-1",
                        "-Dserver.tomcat.processor-cache=-1",
                        "-Dserver.tomcat.accept-count=" + Work.BACKLOG);
            case JETTY ->
                List.of("-Dspring.threads.virtual.enabled=true", "-Dserver.jetty.threads.max=" + Work.BACKLOG);
            case GRPC_JAVA -> GRPC_FLAGS;
            case GRPC_VIRTUAL ->
                Stream.concat(GRPC_FLAGS.stream(), Stream.of("-DvirtualThreads=true"))
                        .toList();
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
        String module = module(workload);
        String basic = target(module).resolve(OWN_JAR_PREFIX + module + ".jar")
                + File.pathSeparator
                + jars(module, "classpath.txt");
        // Helidon switches on whatever it finds, so the jars of its other protocols are there only when needed.
        return (this == HELIDON && workload.setup().isPresent()) || (this == VERTX && workload.isWeb())
                ? basic + File.pathSeparator + jars(module, "protocols.txt")
                : basic;
    }

    /** The jars that a user of this server would ship for HTTP/1.1 with a router. */
    List<Path> libraries() throws IOException {
        return Stream.of(jars(id(), "classpath.txt").split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(jar -> !String.valueOf(jar.getFileName()).startsWith(OWN_JAR_PREFIX))
                .toList();
    }

    /** Holds the output of the server's latest launch. */
    Path log() {
        return Locations.log(id());
    }

    /** Treadle's gRPC, web and framework rows have modules of their own, which keeps their jars out of the other workloads. */
    private String module(Workload workload) {
        return switch (this) {
            case GRPC_VIRTUAL -> GRPC_JAVA.id();
            case TREADLE_PLAIN -> TREADLE.id();
            case TOMCAT_POOL -> TOMCAT.id();
            case TREADLE ->
                switch (workload.setup().orElse(Setup.ROUTES)) {
                    case SPRING -> "treadle-spring";
                    case REST -> "treadle-rest";
                    default -> workload.isGrpc() ? "treadle-grpc" : workload.isWeb() ? "treadle-web" : id();
                };
            default -> id();
        };
    }

    private String jars(String module, String listName) throws IOException {
        Path list = target(module).resolve(listName);
        if (!Files.exists(list)) {
            throw new IOException(title + " is not built; run without --no-build");
        }
        return Files.readString(list).strip();
    }

    private static Path target(String module) {
        return Locations.BENCHMARKS.resolve(module).resolve("target/quick");
    }
}
