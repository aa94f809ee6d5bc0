package dev.treadle.config;

import static dev.treadle.config.Setting.Type.COUNT;
import static dev.treadle.config.Setting.Type.DURATION;

import dev.treadle.concurrent.Limit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The settings of a limit, and a builder on its way through them. */
final class LimitDraft {
    static final List<Setting<LimitDraft>> SETTINGS = List.of(
            Setting.of(
                    "concurrency",
                    COUNT,
                    "none",
                    "How many run at once; for an adaptive limit, where it starts.",
                    (draft, count) -> draft.builder.concurrency(count)),
            Setting.of("queue", COUNT, "1000", "How many can wait.", (draft, count) -> draft.builder.queue(count)),
            Setting.of("max-wait", DURATION, "5s", "The longest wait.", (draft, time) -> draft.builder.maxWait(time)),
            Setting.of(
                    "adaptive-min",
                    COUNT,
                    "1",
                    "The least that an adaptive limit chooses.",
                    (draft, count) -> draft.min = count),
            Setting.of(
                    "adaptive-max",
                    COUNT,
                    "none",
                    "Makes the limit adaptive, up to this many.",
                    LimitDraft::adaptUpTo));

    final Limit.Builder builder;

    private @Nullable Integer min;

    LimitDraft(String name) {
        this.builder = Limit.builder(name);
    }

    private void adaptUpTo(int max) {
        builder.adaptive(Objects.requireNonNullElse(min, 1), max);
        min = null;
    }

    /** What can be judged without the application's own defaults. */
    LimitDraft check() {
        if (min != null) {
            throw new Conflict("adaptive-min", "adaptive-max is missing");
        }
        return this;
    }

    Limit finish() {
        try {
            return builder.build();
        } catch (IllegalStateException _) {
            throw new Conflict(".*", "concurrency or adaptive-max must be set");
        } catch (IllegalArgumentException e) {
            throw new Conflict("concurrency|adaptive-.*", String.valueOf(e.getMessage()));
        }
    }
}
