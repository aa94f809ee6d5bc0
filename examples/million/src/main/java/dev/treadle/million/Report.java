package dev.treadle.million;

import dev.treadle.million.WaitingRoom.Move;
import java.util.Locale;
import java.util.Optional;

/** What one run found. Its text is the table that the example prints. */
record Report(int parked, int answered, Memory perRequest, int threads, Memory perThread, Optional<Move> move) {
    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%,d requests waited at once, and %,d were answered.\n\n", parked, answered)
                + "Bytes for each       Count       Heap   Off heap   Reserved\n"
                + row("Waiting request", parked, perRequest)
                + row("Platform thread", threads, perThread)
                + move.map(Report::describe).orElse("\nEvery request resumed on the carrier that it had left.\n");
    }

    private static String row(String name, int count, Memory each) {
        return String.format(
                Locale.ROOT, "%s %,10d %,10d %,10d %,10d\n", name, count, each.heap(), each.offHeap(), each.reserved());
    }

    private static String describe(Move move) {
        return "\nOne request resumed on another carrier:\n  before  " + move.before() + "\n  after   " + move.after()
                + "\n";
    }
}
