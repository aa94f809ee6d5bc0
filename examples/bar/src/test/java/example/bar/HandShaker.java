package example.bar;

import jakarta.annotation.Priority;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.inject.Alternative;

/** Computes until the test says. */
@Alternative
@Priority(1)
@ApplicationScoped
class HandShaker extends Shaker {
    private volatile boolean shaking;

    boolean isShaking() {
        return shaking;
    }

    void stop() {
        shaking = false;
    }

    @Override
    String shake() {
        shaking = true;
        while (shaking) {
            Thread.onSpinWait();
        }
        return "shaken";
    }
}
