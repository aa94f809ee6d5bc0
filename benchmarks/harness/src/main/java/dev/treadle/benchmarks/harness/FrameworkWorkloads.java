package dev.treadle.benchmarks.harness;

import static dev.treadle.benchmarks.harness.Contender.HELIDON_MP;
import static dev.treadle.benchmarks.harness.Contender.JETTY;
import static dev.treadle.benchmarks.harness.Contender.TOMCAT;
import static dev.treadle.benchmarks.harness.Contender.TOMCAT_POOL;
import static dev.treadle.benchmarks.harness.Contender.VERTX;
import static dev.treadle.benchmarks.harness.Target.times;

import dev.treadle.benchmarks.common.Setup;
import java.util.List;

/** The workloads in which one application, written for a framework, runs on each server. */
final class FrameworkWorkloads {
    // A framework gives the JIT several times as much to compile.
    private static final Timing WARM = new Timing(35, 3);

    static final List<Workload> SPRING = List.of(
            spring("spring-servlet", "a bare servlet, 256 connections", Wrk.of(256, Call.SERVLET), 2),
            spring("spring-mvc", "a controller's hello, 256 connections", Wrk.of(256, Call.HELLO), 1.7)
                    .beside(TOMCAT, TOMCAT_POOL, JETTY),
            spring("spring-sleep", "a controller sleeps 20 ms, 2,000 connections", Wrk.of(2000, Call.SLEEP), 2),
            spring(
                            "spring-call",
                            "a controller calls a hello server with RestClient, 256 connections",
                            Wrk.of(256, Call.DOWNSTREAM),
                            2.5)
                    .calling(VERTX, Setup.ROUTES),
            spring(
                    "spring-json",
                    "a controller returns a record as JSON, 256 connections",
                    Wrk.of(256, Call.JSON_GREETING),
                    1),
            spring(
                    "spring-jdbc",
                    "one row from H2 in memory, through Hikari, 256 connections",
                    Wrk.of(256, Call.QUERY),
                    1));

    static final List<Workload> REST = List.of(
            rest(
                    "rest-json",
                    "a resource returns a record as JSON, 256 connections",
                    new CpuPerRequest(Wrk.of(256, Call.JSON_GREETING), WARM)),
            rest("rest-launch", "JVM launch to that application's first reply, default heap", new LaunchTime()));

    private FrameworkWorkloads() {}

    private static Workload rest(String name, String description, Method method) {
        return new Workload(name, description, method, List.of(times(1.5, HELIDON_MP)))
                .with(Setup.REST)
                .beside(HELIDON_MP);
    }

    private static Workload spring(String name, String description, Load load, double timesTomcat) {
        return new Workload(name, description, new CpuPerRequest(load, WARM), List.of(times(timesTomcat, TOMCAT)))
                .with(Setup.SPRING)
                .beside(TOMCAT, JETTY);
    }
}
