package driver;

import java.util.List;

/** Prints results as {@code check} in {@code lib.sh} does. */
final class Verdicts {
    private Verdicts() {}

    static void report(String sentence, List<String> faults) {
        System.out.println((faults.isEmpty() ? "ok  " : "FAIL") + " spring: " + sentence);
        faults.forEach(fault -> System.out.println("     " + fault));
    }

    static void report(String sentence, boolean holds, Object seen) {
        report(sentence, holds ? List.of() : List.of("got: " + seen));
    }
}
