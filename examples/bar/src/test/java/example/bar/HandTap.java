package example.bar;

import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.inject.Alternative;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;

/** A tap whose pours end when the test says. */
@Alternative
@Priority(1)
@ApplicationScoped
class HandTap extends Tap {
    private final Map<String, CompletableFuture<Void>> running = new ConcurrentHashMap<>();

    Set<String> running() {
        return Set.copyOf(running.keySet());
    }

    void finish(String name) {
        running.remove(name).complete(null);
    }

    @Override
    Drink draw(String name) throws InterruptedException {
        try {
            begin(name).get();
            return glassOf(name);
        } catch (ExecutionException e) {
            throw new AssertionError(e);
        } finally {
            running.remove(name);
        }
    }

    @Override
    Uni<Drink> drawLater(String name) {
        return Uni.createFrom()
                .completionStage(() -> begin(name))
                .onCancellation()
                .invoke(() -> running.remove(name))
                .map(_ -> glassOf(name));
    }

    private CompletableFuture<Void> begin(String name) {
        return running.computeIfAbsent(name, _ -> new CompletableFuture<>());
    }
}
