package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.config.Configuration;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import jakarta.enterprise.inject.spi.BeanManager;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jboss.weld.environment.se.WeldContainer;
import org.jspecify.annotations.Nullable;

/**
 * A running application. A process has one at a time, because its libraries keep their state in static fields.
 *
 * {@snippet :
 * public static void main(String[] args) throws IOException {
 *     MicroProfile.start(Hello.class);
 * }
 * }
 */
public final class MicroProfile implements AutoCloseable {
    static final System.Logger LOG = System.getLogger("dev.treadle.microprofile");

    private static final AtomicBoolean RUNNING = new AtomicBoolean();

    /** What a stop undoes, last first. */
    private final Deque<Registration> started = new ArrayDeque<>();

    private final WeldContainer cdi;
    private final Server server;

    private MicroProfile(Builder builder) throws IOException {
        if (!RUNNING.compareAndSet(false, true)) {
            throw new IllegalStateException("this process runs an application already; close that first");
        }
        started.push(() -> RUNNING.set(false));
        try {
            Settings settings = Settings.of(
                    builder.config == null ? Configuration.load() : builder.config, Map.copyOf(builder.overrides));
            Configuration config = settings.treadle();
            started.push(settings.publish());
            Health health = new Health();
            Observing observing = new Observing(config, builder.observe.andThen(health::addTo));
            started.push(Connectors.use(config::client, observing::watch));

            Discovery classes = new Discovery(builder.anchors, builder.added);
            List<Part> parts = Part.present(settings, classes);
            parts.forEach(started::push);
            started.push(TaskContext.carryInScope(RequestBeans::current, RequestBeans::enter));
            cdi = Beans.start(config, observing::observe, classes, parts);
            started.push(cdi::close);

            BeanManager beans = cdi.getBeanManager();
            RequestScope.Opener scope = new RequestScope.Opener(beans);
            health.find(beans, scope);
            Resources resources = Resources.of(settings, classes, beans);
            parts.forEach(part -> part.addTo(resources.config(), beans));
            RestContainer rest = new RestContainer(resources, beans, scope, parts);
            started.push(rest);

            Router.Builder application = Router.builder();
            parts.forEach(part -> part.addTo(application));
            builder.routes.accept(application);
            rest.addTo(application);
            Router.Builder routes = Router.builder().mount(health.routes()).mount(application.build());
            // Jersey and Weld give a request a deep stack, and buffers of their own.
            ServerBuilder serving = config.server(defaults -> defaults.heapForEach(256 * 1024, 64 * 1024))
                    .observer(new Stop())
                    .onStart(health::watch);
            observing.addTo(serving, routes);
            builder.server.accept(serving.handler(routes.build()));
            server = serving.start();
        } catch (IOException | RuntimeException | Error e) {
            undo();
            throw e;
        }
    }

    /** Ends the application after the server's last exchange, whatever stopped the server. */
    private final class Stop implements Observer {
        @Override
        public Observation begin(Request request) {
            return _ -> {};
        }

        @Override
        public Registration start() {
            return MicroProfile.this::undo;
        }
    }

    /**
     * Starts the classes in and below the package of this one, with the usual {@linkplain Configuration#load
     * configuration}. It returns once the server listens, and that keeps the JVM alive.
     */
    public static MicroProfile start(Class<?> anchor) throws IOException {
        return builder().scan(anchor).start();
    }

    public static Builder builder() {
        return new Builder();
    }

    public Server server() {
        return server;
    }

    /** A bean, as it would be injected. */
    public <T> T bean(Class<T> type, Annotation... qualifiers) {
        return cdi.select(type, qualifiers).get();
    }

    /** Stops the server gracefully, and then destroys the beans. */
    @Override
    public void close() {
        server.close();
        undo();
    }

    private synchronized void undo() {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (RuntimeException e) {
                LOG.log(System.Logger.Level.WARNING, "a part of the application failed to stop", e);
            }
        }
    }

    /** Not thread-safe. */
    public static final class Builder {
        private final List<Class<?>> anchors = new ArrayList<>();
        private final List<Class<?>> added = new ArrayList<>();
        private final Map<String, String> overrides = new HashMap<>();
        private @Nullable Configuration config;
        private Consumer<ServerBuilder> server = _ -> {};
        private Consumer<Observe.Builder> observe = _ -> {};
        private Consumer<Router.Builder> routes = _ -> {};

        private Builder() {}

        /** Takes the classes in and below the package of this one, from the jar or folder that holds it. */
        public Builder scan(Class<?> anchor) {
            anchors.add(Objects.requireNonNull(anchor));
            return this;
        }

        /** Takes these classes as if a scan had found them. */
        public Builder add(Class<?>... classes) {
            added.addAll(List.of(classes));
            return this;
        }

        /** A configuration in place of the usual one. */
        public Builder config(Configuration configuration) {
            config = Objects.requireNonNull(configuration);
            return this;
        }

        /** A value that wins over every source, such as {@code treadle.server.port} in a test. */
        public Builder set(String key, String value) {
            overrides.put(key, Objects.requireNonNull(value));
            return this;
        }

        /** Changes the server after the configuration has been applied. */
        public Builder server(Consumer<ServerBuilder> change) {
            server = server.andThen(change);
            return this;
        }

        /** Changes what is observed, as to turn tracing on. It runs on another thread, during the start. */
        public Builder observe(Consumer<Observe.Builder> change) {
            observe = observe.andThen(change);
            return this;
        }

        /** Adds plain routes beside the resources, or filters around both. Health and {@code /observe} stay outside. */
        public Builder routes(Consumer<Router.Builder> change) {
            routes = routes.andThen(change);
            return this;
        }

        /**
         * Returns once the server listens.
         *
         * @throws IllegalStateException if this process runs an application already
         */
        public MicroProfile start() throws IOException {
            return new MicroProfile(this);
        }
    }
}
