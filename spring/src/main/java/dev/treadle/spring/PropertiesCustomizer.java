package dev.treadle.spring;

import dev.treadle.concurrent.Execution;
import dev.treadle.web.AccessLog;
import dev.treadle.web.FormLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/** Gives effect to the properties that Boot does not hand to a factory. Treadle's own win over Tomcat's. */
record PropertiesCustomizer(ApplicationContext context, ServerSettings own)
        implements WebServerFactoryCustomizer<TreadleServletWebServerFactory>, Ordered {
    /** After Boot's, and before an application's. */
    @Override
    public int getOrder() {
        return 1;
    }

    @Override
    public void customize(TreadleServletWebServerFactory factory) {
        Environment environment = context.getEnvironment();
        Binder binder = Binder.get(environment);
        TomcatKeys tomcat = new TomcatKeys(binder);
        tomcat.applyTo(factory);
        tomcat.applyForwardedHeaders(factory);
        if (own.trustedProxies() == null) {
            tomcat.applyProxies(factory);
        } else {
            factory.setTrustedProxies(own.trustedProxies());
        }
        // Boot's bean says 8 KB when nothing is set, which would undo the larger default.
        int headBytes = Math.toIntExact(binder.bind("server.max-http-request-header-size", DataSize.class)
                .map(DataSize::toBytes)
                .orElse(0L));
        if (headBytes > 0) {
            factory.addServerCustomizer(
                    server -> server.maxRequestLineBytes(headBytes).maxHeadBytes(headBytes));
        }
        factory.addServerCustomizer(own::applyTo);
        FormLimits forms = own.applyTo(tomcat.applyTo(FormLimits.DEFAULTS));
        factory.addContainerCustomizer(container -> container.formLimits(forms));
        Integer maxSessions = own.maxSessions();
        if (maxSessions != null) {
            factory.addContainerCustomizer(container -> container.maxSessions(maxSessions));
        }
        if (!binder.bind(VirtualThreadsByDefault.KEY, Boolean.class).orElse(true)) {
            Execution pool = tomcat.pool();
            factory.addContainerCustomizer(container -> container.execution(pool));
        }
        boolean management = WebServerApplicationContext.hasServerNamespace(context, "management");
        accessLog(tomcat, management, factory);
        if (!management && !tomcat.unread().isEmpty()) {
            LogFactory.getLog(TreadleWebServer.class)
                    .warn("These properties have no effect on Treadle: " + String.join(", ", tomcat.unread()));
        }
    }

    private void accessLog(TomcatKeys tomcat, boolean management, TreadleServletWebServerFactory factory) {
        String place = own.accessLog() != null
                ? own.accessLog()
                : tomcat.accessLog(management).map(Path::toString).orElse(null);
        if (place != null) {
            AccessLog.Format format = Objects.requireNonNullElseGet(
                    own.accessLogFormat(),
                    () -> own.accessLog() == null ? tomcat.accessLogFormat() : AccessLog.Format.COMBINED);
            factory.addServerCustomizer(server -> server.observer(open(place, format)));
        }
    }

    private static AccessLog open(String place, AccessLog.Format format) {
        if (place.equalsIgnoreCase("stdout")) {
            return AccessLog.to(System.out, format);
        }
        try {
            Path file = Path.of(place).toAbsolutePath();
            Files.createDirectories(Objects.requireNonNull(file.getParent()));
            return AccessLog.toFile(file, format);
        } catch (IOException e) {
            throw new UncheckedIOException("the access log " + place + " cannot be written", e);
        }
    }
}
