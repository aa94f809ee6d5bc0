package dev.treadle.benchmarks.harness;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Something Treadle must reach. The check is empty when a server that it needs has no figures. */
record Target(String text, Function<Result, Optional<Boolean>> check, Function<Result, Optional<String>> figure) {
    Target(String text, Function<Result, Optional<Boolean>> check) {
        this(text, check, _ -> Optional.empty());
    }

    /** A feature adds less than this to the figure of Treadle without it. */
    static Target addsUnder(int percent) {
        Function<Result, Optional<Double>> added =
                result -> result.ratio(Contender.TREADLE_PLAIN).map(ratio -> 100 / ratio - 100);
        return new Target(
                "adds under " + percent + "%",
                result -> added.apply(result).map(share -> share < percent),
                result -> added.apply(result).map(share -> String.format(Locale.ROOT, "%+.1f%%", share)));
    }

    /** At most the peer's figure divided by the factor. */
    static Target times(double factor, Contender peer) {
        String text = BigDecimal.valueOf(factor).stripTrailingZeros().toPlainString() + "× " + peer.title();
        return new Target(text, result -> result.ratio(peer).map(ratio -> ratio >= factor));
    }

    static Target lessThan(Contender peer) {
        return new Target(
                "less than " + peer.title(), result -> result.ratio(peer).map(ratio -> ratio > 1));
    }

    static Target rateWithin(int percent, Contender peer) {
        return new Target(
                peer.title() + "'s requests a second within " + percent + "%",
                result -> result.rateRatio(peer).map(ratio -> ratio >= 1 - percent / 100.0));
    }

    static Target underMillis(int millis) {
        return new Target(
                "under " + millis + " ms",
                result -> result.of(Contender.TREADLE).map(own -> own.value() < millis));
    }
}
