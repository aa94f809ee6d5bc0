package dev.treadle.testing;

import dev.treadle.client.Client;
import dev.treadle.http.Handler;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.net.ProxySelector;
import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Runs a server on a free loopback port. In a static field it runs one for the class and its {@code @Nested} classes;
 * in an instance field, one for each test instance. It also resolves {@link Server}, {@link Client} and {@link URI} parameters.
 *
 * {@snippet :
 * @RegisterExtension
 * static final ServerExtension server = ServerExtension.of(request -> Response.text("Hello"));
 * }
 */
public final class ServerExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    private static final Duration STOP_GRACE = Duration.ofMillis(100);

    private final Handler handler;
    private final Consumer<ServerBuilder> customizer;

    // Guarded by this. There is no single owner: subclasses that run in parallel share a static field.
    private final Set<String> users = new HashSet<>();
    private volatile @Nullable Server running;
    private @Nullable Client client;

    private ServerExtension(Handler handler, Consumer<ServerBuilder> customizer) {
        this.handler = Objects.requireNonNull(handler);
        this.customizer = Objects.requireNonNull(customizer);
    }

    public static ServerExtension of(Handler handler) {
        return of(handler, _ -> {});
    }

    /**
     * The customizer runs at each start, and can override what the extension has set: port 0, a {@code stopGrace} of
     * 100 ms, and no exit hook.
     */
    public static ServerExtension of(Handler handler, Consumer<ServerBuilder> customizer) {
        return new ServerExtension(handler, customizer);
    }

    /**
     * The running server.
     *
     * @throws IllegalStateException if JUnit has not started it yet, or has stopped it
     */
    public Server server() {
        Server server = running;
        if (server == null) {
            throw new IllegalStateException("the server is not running: its field needs @RegisterExtension, and must"
                    + " be static to be used from @BeforeAll, @AfterAll, a constructor or a field initialiser");
        }
        return server;
    }

    /** A client with the server as its base URI, which is closed with it. It follows no redirect and uses no proxy. */
    public synchronized Client client() {
        if (client == null) {
            client = Client.builder()
                    .baseUri(uri())
                    .maxRedirects(0)
                    .proxy(ProxySelector.of(null))
                    .build();
        }
        return client;
    }

    public int port() {
        return server().port();
    }

    /** The server's address with no path, such as {@code http://127.0.0.1:41234}. */
    public URI uri() {
        return server().uri();
    }

    /** The address of {@code target}: a path that starts with a slash, and perhaps a query, both already encoded. */
    public URI uri(String target) {
        if (!target.startsWith("/")) {
            throw new IllegalArgumentException("target is \"" + target + "\", but must start with /");
        }
        // URI.resolve would remove dot segments, and take //a for another host.
        return URI.create(uri() + target);
    }

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        enter(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        enter(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        leave(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        leave(context);
    }

    private synchronized void enter(ExtensionContext context) throws IOException {
        if (running == null) {
            ServerBuilder builder = builderForTests(handler).port(0);
            customizer.accept(builder);
            running = builder.start();
        }
        users.add(context.getUniqueId());
    }

    static ServerBuilder builderForTests(Handler handler) {
        return Server.builder().handler(handler).stopGrace(STOP_GRACE).stopOnExit(false);
    }

    private synchronized void leave(ExtensionContext context) {
        users.remove(context.getUniqueId());
        Server server = running;
        if (server != null && users.isEmpty()) {
            running = null;
            if (client != null) {
                client.close();
                client = null;
            }
            server.close();
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Server.class
                || type == Client.class
                || (type == URI.class && !bringsArguments(parameter.getDeclaringExecutable()));
    }

    // A parameterized test may have URIs among its arguments, and JUnit fails a parameter that two resolvers claim.
    private static boolean bringsArguments(Executable method) {
        return AnnotationSupport.isAnnotated(method, TestTemplate.class)
                && !AnnotationSupport.isAnnotated(method, RepeatedTest.class);
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Server.class ? server() : type == Client.class ? client() : uri();
    }
}
