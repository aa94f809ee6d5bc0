package example.bar;

import jakarta.enterprise.context.ApplicationScoped;
import java.time.Duration;

/** Stands for half a second of computing. */
@ApplicationScoped
class Shaker {
    String shake() {
        long end = System.nanoTime() + Duration.ofMillis(500).toNanos();
        while (System.nanoTime() - end < 0) {
            Thread.onSpinWait();
        }
        return "shaken";
    }
}
