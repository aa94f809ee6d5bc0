package dev.treadle.benchmarks.harness;

import static dev.treadle.benchmarks.harness.Contender.HELIDON;
import static dev.treadle.benchmarks.harness.Contender.NETTY;
import static dev.treadle.benchmarks.harness.Contender.TREADLE;
import static dev.treadle.benchmarks.harness.Contender.VERTX;

import dev.treadle.benchmarks.common.Setup;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One row of the report: how it is measured, who takes part, whom they call, and what Treadle must reach. */
record Workload(
        String name,
        String description,
        Method method,
        List<Target> targets,
        Set<Contender> peers,
        Optional<Setup> setup,
        Optional<Backend> backend) {
    /** The one server that all contenders call. It runs on the load's cores. */
    record Backend(Contender server, Setup setup) {}

    Workload(String name, String description, Method method, List<Target> targets) {
        this(name, description, method, targets, EnumSet.of(NETTY, VERTX, HELIDON), Optional.empty(), Optional.empty());
    }

    Workload beside(Contender... others) {
        return new Workload(name, description, method, targets, Set.of(others), setup, backend);
    }

    /** Leaves out Netty, whose server has no setups. */
    Workload with(Setup needed) {
        return new Workload(name, description, method, targets, Set.of(VERTX, HELIDON), Optional.of(needed), backend);
    }

    Workload calling(Contender server, Setup itsSetup) {
        return new Workload(
                name, description, method, targets, peers, setup, Optional.of(new Backend(server, itsSetup)));
    }

    boolean includes(Contender candidate) {
        return candidate == TREADLE || peers.contains(candidate);
    }

    boolean needs(Setup candidate) {
        return setup.equals(Optional.of(candidate));
    }

    boolean isTls() {
        return setup.filter(Setup::isTls).isPresent();
    }

    boolean isWeb() {
        return setup.filter(Setup::isWeb).isPresent();
    }

    boolean isClient() {
        return needs(Setup.CLIENT) || needs(Setup.GRPC_CLIENT);
    }

    boolean isGrpc() {
        return needs(Setup.GRPC) || needs(Setup.GRPC_CLIENT);
    }
}
