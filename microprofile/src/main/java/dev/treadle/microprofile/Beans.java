package dev.treadle.microprofile;

import dev.treadle.config.Configuration;
import dev.treadle.observe.Observe;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.health.AsyncHealthCheckFactory;
import jakarta.enterprise.context.Dependent;
import jakarta.enterprise.context.NormalScope;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Stereotype;
import jakarta.enterprise.inject.spi.AfterBeanDiscovery;
import jakarta.enterprise.inject.spi.Extension;
import jakarta.inject.Scope;
import jakarta.inject.Singleton;
import jakarta.ws.rs.core.Application;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Supplier;
import org.jboss.weld.environment.se.Weld;
import org.jboss.weld.environment.se.WeldContainer;

/** Starts Weld on the application's classes, with the request scope and the beans that Treadle offers. */
class Beans implements Extension {
    /** What makes a class a bean besides a scope or a stereotype. Names, since some belong to optional libraries. */
    private static final Set<String> DEFINING = Set.of(
            "jakarta.decorator.Decorator",
            "jakarta.interceptor.Interceptor",
            "jakarta.ws.rs.ApplicationPath",
            "jakarta.ws.rs.Path",
            "jakarta.ws.rs.ext.Provider",
            "org.eclipse.microprofile.config.inject.ConfigProperties",
            "org.eclipse.microprofile.health.Liveness",
            "org.eclipse.microprofile.health.Readiness",
            "org.eclipse.microprofile.health.Startup",
            "org.eclipse.microprofile.rest.client.inject.RegisterRestClient");

    private final Configuration config;
    private final Supplier<Observe> observe;

    Beans(Configuration config, Supplier<Observe> observe) {
        this.config = config;
        this.observe = observe;
    }

    static WeldContainer start(Configuration config, Supplier<Observe> observe, Discovery classes, List<Part> parts) {
        // No beans.xml is read, but Weld would load its schemas. It takes this only from a system property.
        System.getProperties().putIfAbsent("org.jboss.weld.xml.disableValidating", "true");
        Weld weld = new Weld()
                .disableDiscovery()
                .skipShutdownHook()
                // Each of these starts threads that cost a small application more than they save.
                .property("org.jboss.weld.bootstrap.concurrentDeployment", false)
                .property("org.jboss.weld.bootstrap.preloaderThreadPoolSize", 0)
                .addExtension(new Beans(config, observe))
                .addExtension(new Bounds(config))
                .addBeanClasses(LimitedInterceptor.class, RunOnInterceptor.class);
        List<Class<?>> beans = classes.all().stream().filter(Beans::isBean).toList();
        beans.forEach(weld::addBeanClass);
        if (beans.stream().anyMatch(AccessInterceptor::isWantedBy)) {
            weld.addExtension(new AccessInterceptor.Binder()).addBeanClass(AccessInterceptor.class);
        }
        ServiceLoader.load(Extension.class).stream()
                .filter(extension -> parts.stream().noneMatch(part -> part.replaces(extension.type())))
                .forEach(extension -> weld.addExtension(extension.get()));
        weld.addBeanClass(AsyncHealthCheckFactory.class);
        parts.forEach(part -> part.addTo(weld));
        return weld.initialize();
    }

    private static boolean isBean(Class<?> type) {
        if (type.isAnnotation()) {
            return false;
        }
        for (Annotation annotation : type.getAnnotations()) {
            Class<? extends Annotation> kind = annotation.annotationType();
            if (kind.isAnnotationPresent(NormalScope.class)
                    || kind.isAnnotationPresent(Scope.class)
                    || kind.isAnnotationPresent(Stereotype.class)
                    || DEFINING.contains(kind.getName())) {
                return true;
            }
        }
        return Application.class.isAssignableFrom(type) || Resources.isRoot(type);
    }

    void add(@Observes AfterBeanDiscovery event) {
        event.addContext(RequestScope.INSTANCE);
        event.addBean().types(Configuration.class).scope(Dependent.class).createWith(_ -> config);
        event.addBean().types(Observe.class).scope(Dependent.class).createWith(_ -> observe.get());
        event.addBean()
                .types(MeterRegistry.class)
                .scope(Singleton.class)
                .createWith(_ -> observe.get().registry());
    }
}
