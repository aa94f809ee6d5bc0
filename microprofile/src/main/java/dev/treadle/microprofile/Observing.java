package dev.treadle.microprofile;

import dev.treadle.client.Client;
import dev.treadle.config.Configuration;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.ServerBuilder;
import dev.treadle.web.Auth;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Sets up {@code /observe}. Its libraries load on another thread, while CDI starts. */
final class Observing {
    private final Configuration config;
    private final boolean enabled;
    private final FutureTask<Observe> observe;

    Observing(Configuration config, Consumer<Observe.Builder> changes) {
        this.config = config;
        this.enabled = config.smallRye()
                .getOptionalValue("observe.enabled", Boolean.class)
                .orElse(true);
        this.observe = new FutureTask<>(() -> {
            Observe.Builder builder = Observe.builder().config(config.visible());
            changes.accept(builder);
            return builder.build();
        });
        if (enabled) {
            Thread.ofPlatform().daemon().name("treadle-start").start(observe);
        }
    }

    /** Even if it is off, a bean may want its registry. */
    Observe observe() {
        observe.run();
        try {
            return observe.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    Client watch(Client client) {
        return enabled ? observe().watch(client) : client;
    }

    void addTo(ServerBuilder server, Router.Builder routes) {
        if (!enabled) {
            return;
        }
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
