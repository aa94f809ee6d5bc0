package dev.treadle.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation.Reason;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Interrupts that a thread asks for, and the shield that holds them back. */
class ShieldTest {
    private final Cancellation signal = new Cancellation();

    @AfterEach
    void leavesNoInterruptBehind() {
        assertThat(Thread.interrupted()).isFalse();
    }

    private boolean cancelInsideAShield() {
        return Cancellation.shield(() -> {
            signal.cancel(Reason.DEADLINE);
            return Thread.currentThread().isInterrupted()
                    || Cancellation.current().isCancelled();
        });
    }

    @Test
    void anInterruptThatWasAskedForWaitsForTheEndOfAShield() {
        signal.call(() -> {
            try (var _ = signal.interruptOnCancel()) {
                return assertThat(cancelInsideAShield()).isFalse();
            }
        });
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void soDoesOneThatWasAskedForOutsideAnyTask() {
        try (var _ = signal.interruptOnCancel()) {
            assertThat(signal.<Boolean, RuntimeException>call(this::cancelInsideAShield))
                    .isFalse();
        }
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void soDoesOneWhoseThreadHasBorrowedAnotherContext() throws Exception {
        TaskContext other = Call.start(TaskContext::capture).result();
        signal.call(() -> {
            try (var _ = signal.interruptOnCancel()) {
                return assertThat(other.<Boolean, RuntimeException>call(this::cancelInsideAShield))
                        .isFalse();
            }
        });
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void aPendingInterruptIsSetAsideEvenIfTheCleanUpThrows() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> Cancellation.shield(() -> {
                    throw new IOException(
                            "interrupted: " + Thread.currentThread().isInterrupted());
                }))
                .hasMessage("interrupted: false");
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void askingLateInterruptsAtOnceAndAClosedWishNever() {
        signal.interruptOnCancel().close();
        signal.cancel(Reason.REQUESTED);
        assertThat(Thread.interrupted()).isFalse();

        signal.interruptOnCancel().close();
        assertThat(Thread.interrupted()).isTrue();
    }
}
