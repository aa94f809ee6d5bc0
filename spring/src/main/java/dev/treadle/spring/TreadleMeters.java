package dev.treadle.spring;

import dev.treadle.concurrent.Registration;
import dev.treadle.observe.ServerMeters;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;

/** The meters of the application's server, of every limit, and of the virtual threads' scheduler. */
final class TreadleMeters implements MeterBinder, AutoCloseable {
    private final ApplicationContext context;
    private final List<Registration> bound = new CopyOnWriteArrayList<>();

    TreadleMeters(ApplicationContext context) {
        this.context = context;
    }

    private Optional<TreadleWebServer> web() {
        return context instanceof WebServerApplicationContext web && web.getWebServer() instanceof TreadleWebServer own
                ? Optional.of(own)
                : Optional.empty();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        bound.add(ServerMeters.bind(registry, () -> web().flatMap(TreadleWebServer::server)));
        Gauge.builder(
                        "treadle.sessions",
                        () -> web().map(own -> own.container().sessionCount()).orElse(0))
                .description("HTTP sessions")
                .register(registry);
    }

    @Override
    public void close() {
        bound.forEach(Registration::close);
    }
}
