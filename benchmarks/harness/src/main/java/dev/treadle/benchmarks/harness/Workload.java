package dev.treadle.benchmarks.harness;

import java.util.List;
import java.util.Set;

/** One row of the report: how it is measured, which servers cannot take part, and what Treadle must reach. */
record Workload(String name, String description, Method method, List<Target> targets, Set<Contender> excluded) {
    Workload(String name, String description, Method method, List<Target> targets) {
        this(name, description, method, targets, Set.of());
    }

    Workload without(Contender server) {
        return new Workload(name, description, method, targets, Set.of(server));
    }
}
