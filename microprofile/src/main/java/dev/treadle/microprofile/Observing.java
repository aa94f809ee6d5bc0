package dev.treadle.microprofile;

import dev.treadle.config.Configuration;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.ServerBuilder;
import dev.treadle.web.Auth;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Sets up {@code /observe}. Its libraries load on another thread, while CDI starts. */
final class Observing {
    private final Configuration config;
    private final CompletableFuture<Observe> observe;

    Observing(Configuration config, Consumer<Observe.Builder> changes) {
        this.config = config;
        this.observe = CompletableFuture.supplyAsync(
                () -> {
                    Observe.Builder builder = Observe.builder().config(config.visible());
                    changes.accept(builder);
                    return builder.build();
                },
                Thread.ofPlatform().daemon().name("treadle-start")::start);
    }

    Observe observe() {
        try {
            return observe.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    void addTo(ServerBuilder server, Router.Builder routes) {
        Observe built = observe();
        built.watch(server);
        routes.mount(config.value("observe.token")
                .map(token -> built.routes(Auth.bearer(
                        "observe",
                        given -> Optional.<Principal>of(() -> "observer").filter(_ -> Auth.matches(given, token)))))
                .orElseGet(built::health));
        config.smallRye()
                .getOptionalValue("observe.port", Integer.class)
                .ifPresent(port -> server.listener(built.listener(port)));
    }
}
