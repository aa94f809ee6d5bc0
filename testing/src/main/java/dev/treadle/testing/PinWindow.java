package dev.treadle.testing;

import dev.treadle.concurrent.Pin;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the pins that begin during one test, whenever they end. */
final class PinWindow {
    private final PinRecording.Span span;
    private final Set<Long> pinnedBefore;

    private PinWindow(PinRecording.Span span, Set<Long> pinnedBefore) {
        this.span = span;
        this.pinnedBefore = pinnedBefore;
    }

    static PinWindow open() throws IOException {
        PinRecording recording = PinRecording.shared();
        Set<Long> pinnedBefore = threads(OngoingPins.afterSettling());
        return new PinWindow(recording.begin(), pinnedBefore);
    }

    List<Pin> close() throws IOException {
        // In this order, a pin that ends in between is seen twice. In the other, it would be missed.
        List<Pin> ongoing = OngoingPins.afterSettling();
        List<Pin> pins = new ArrayList<>(span.finish());
        pins.removeIf(Pin::isIncidental);
        Set<Long> reported = threads(pins);
        for (Pin pin : ongoing) {
            if (!reported.contains(pin.threadId()) && !pin.isIncidental()) {
                pins.add(pin);
            }
        }
        // Such a thread is doing an earlier test's work, even if it wakes and blocks again.
        pins.removeIf(pin -> pinnedBefore.contains(pin.threadId()));
        return pins;
    }

    private static Set<Long> threads(List<Pin> pins) {
        Set<Long> ids = new HashSet<>();
        for (Pin pin : pins) {
            ids.add(pin.threadId());
        }
        return ids;
    }
}
