package dev.treadle.benchmarks.harness;

import java.util.Map;
import java.util.Optional;

/** What a workload gave: for each server that took part, its figures or the reason why it has none. */
record Result(Workload workload, Map<Contender, Figures> figures, Map<Contender, String> failures) {
    Optional<Figures> of(Contender server) {
        return Optional.ofNullable(figures.get(server));
    }

    /** The peer's figure divided by Treadle's, so that above 1 Treadle is better. */
    Optional<Double> ratio(Contender peer) {
        return of(Contender.TREADLE).flatMap(own -> of(peer).map(other -> other.value() / own.value()));
    }

    /** Treadle's requests a second divided by the peer's. */
    Optional<Double> rateRatio(Contender peer) {
        return of(Contender.TREADLE)
                .flatMap(own -> of(peer).map(other -> own.requestsPerSecond() / other.requestsPerSecond()));
    }
}
