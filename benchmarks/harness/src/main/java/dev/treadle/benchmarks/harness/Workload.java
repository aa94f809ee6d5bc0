package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Setup;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One row of the report: how it is measured, which servers cannot take part, and what Treadle must reach. */
record Workload(
        String name,
        String description,
        Method method,
        List<Target> targets,
        Set<Contender> excluded,
        Optional<Setup> setup) {
    Workload(String name, String description, Method method, List<Target> targets) {
        this(name, description, method, targets, Set.of(), Optional.empty());
    }

    Workload without(Contender... servers) {
        return new Workload(name, description, method, targets, Set.of(servers), setup);
    }

    /** Leaves out Netty, whose server has no setups. */
    Workload with(Setup needed) {
        return new Workload(name, description, method, targets, Set.of(Contender.NETTY), Optional.of(needed));
    }

    boolean needs(Setup candidate) {
        return setup.equals(Optional.of(candidate));
    }
}
