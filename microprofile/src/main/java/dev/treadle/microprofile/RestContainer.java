package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import dev.treadle.http.Exchange;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.web.Auth;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.DynamicFeature;
import jakarta.ws.rs.core.SecurityContext;
import jakarta.ws.rs.ext.ReaderInterceptor;
import java.net.URI;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.glassfish.jersey.inject.hk2.AbstractBinder;
import org.glassfish.jersey.internal.MapPropertiesDelegate;
import org.glassfish.jersey.server.ApplicationHandler;
import org.glassfish.jersey.server.ContainerRequest;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.spi.Container;
import org.glassfish.jersey.server.spi.ExternalRequestScope;
import org.glassfish.jersey.server.spi.internal.ResourceMethodInvocationHandlerProvider;
import org.jspecify.annotations.Nullable;

/** Jersey's container, straight on the exchange. A request stays on its own thread until its reply has ended. */
final class RestContainer implements Container, Registration {
    private static final int OVERRIDING = 10;

    private final ApplicationHandler jersey;
    private final RequestScope.Opener scope;
    private final List<Part> parts;
    private final RequestUris uris;
    private final String prefix;
    private final Registration carried;
    private final Response reply = Response.deferred(this::respond);

    /** Who the server's own filters have found the caller to be. It has no roles. */
    private record Caller(Request request) implements SecurityContext {
        @Override
        public @Nullable Principal getUserPrincipal() {
            return Auth.principal(request).orElse(null);
        }

        @Override
        public boolean isUserInRole(String role) {
            return false;
        }

        @Override
        public boolean isSecure() {
            return request.scheme().equals("https");
        }

        @Override
        public @Nullable String getAuthenticationScheme() {
            return null;
        }
    }

    RestContainer(Resources resources, BeanManager beans, RequestScope.Opener scope, List<Part> parts) {
        this.parts = parts;
        this.scope = scope;
        this.prefix = resources.prefix();
        this.uris = new RequestUris(prefix);
        JerseyScope jerseyScope = new JerseyScope();
        ResourceConfig config = resources.config();
        Failures.addTo(config);
        config.register(new Entity.Streams(), DynamicFeature.class)
                .register(
                        new BadRequests(),
                        // After the application's filters, which may mend a header.
                        Map.<Class<?>, Integer>of(
                                ContainerRequestFilter.class,
                                Integer.MAX_VALUE,
                                ReaderInterceptor.class,
                                Priorities.USER))
                .register(new UploadedFiles(), Integer.MAX_VALUE)
                .register(new StrictJson(), Integer.MAX_VALUE)
                .register(new Reply.Guard(), Integer.MIN_VALUE + 1)
                .register(PublisherWriter.class);
        jersey = new ApplicationHandler(config, new AbstractBinder() {
            @Override
            protected void configure() {
                bind(jerseyScope)
                        .to(org.glassfish.jersey.process.internal.RequestScope.class)
                        .ranked(OVERRIDING);
                bind(new ResumedScope()).to(ExternalRequestScope.class).ranked(OVERRIDING);
                bind(beans).to(BeanManager.class);
                bind(new Invocations()).to(ResourceMethodInvocationHandlerProvider.class);
            }
        });
        jersey.onStartup(this);
        carried = jerseyScope.carry(jersey.getInjectionManager());
    }

    /** Jersey does the matching. The router has the templates too, so that metrics, spans and logs can name a route. */
    void addTo(Router.Builder routes) {
        Handler handler = _ -> reply;
        for (String pattern : Templates.of(jersey.getConfiguration(), prefix)) {
            if (pattern.equals("/") || pattern.endsWith("*") || pattern.endsWith("...}")) {
                routes.any(pattern, handler);
            } else {
                routes.group(pattern, group -> group.any("/", handler));
            }
        }
        if (prefix.isEmpty()) {
            routes.fallback(handler);
        } else {
            routes.group(prefix, group -> group.fallback(handler));
        }
    }

    private void respond(Exchange exchange) throws Exception {
        Request request = exchange.request();
        URI base = uris.base(request);
        ContainerRequest call = new ContainerRequest(
                base,
                RequestUris.target(base, request),
                request.method(),
                new Caller(request),
                new MapPropertiesDelegate(),
                jersey.getConfiguration());
        request.headers().forEach(call.getHeaders()::add);
        Entity entity = new Entity(request.body());
        Reply writer = new Reply(exchange, entity);
        call.setEntityStream(entity);
        call.setWriter(writer);
        call.setProperty(Reply.PROPERTY, writer);
        scope.<@Nullable Void, Exception>call(() -> {
            RequestBeans beans = Objects.requireNonNull(RequestBeans.current());
            beans.reply = writer;
            beans.request = call;
            try {
                jersey.handle(call);
            } finally {
                afterRequest(writer);
            }
            writer.finish();
            return null;
        });
    }

    private void afterRequest(Reply writer) {
        try {
            parts.forEach(Part::afterRequest);
        } catch (RuntimeException e) {
            writer.failure(e);
        }
    }

    @Override
    public ResourceConfig getConfiguration() {
        return jersey.getConfiguration();
    }

    @Override
    public ApplicationHandler getApplicationHandler() {
        return jersey;
    }

    @Override
    public void reload() {
        reload(getConfiguration());
    }

    @Override
    public void reload(ResourceConfig configuration) {
        throw new UnsupportedOperationException("an application cannot be reloaded; start another");
    }

    @Override
    public void close() {
        carried.close();
        jersey.onShutdown(this);
    }
}
