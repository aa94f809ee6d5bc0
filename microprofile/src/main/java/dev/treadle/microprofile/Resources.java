package dev.treadle.microprofile;

import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.ws.rs.ApplicationPath;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.core.Application;
import jakarta.ws.rs.ext.Provider;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import org.glassfish.jersey.CommonProperties;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.ServerProperties;

/**
 * What Jersey is to serve, and where.
 *
 * @param prefix the application's path, with a slash before it and none after, or empty
 */
record Resources(ResourceConfig config, String prefix) {
    private static final String CLIENT = "org.eclipse.microprofile.rest.client.inject.RegisterRestClient";

    /** A class can have its path from an interface. */
    static boolean isRoot(Class<?> type) {
        return isConcrete(type)
                && (type.isAnnotationPresent(Path.class)
                        || Arrays.stream(type.getInterfaces()).anyMatch(Resources::isContract));
    }

    /** A fake or a fallback that implements a client's interface must not be published. */
    private static boolean isContract(Class<?> type) {
        return type.isAnnotationPresent(Path.class)
                && Arrays.stream(type.getAnnotations())
                        .noneMatch(annotation ->
                                annotation.annotationType().getName().equals(CLIENT));
    }

    private static boolean isConcrete(Class<?> type) {
        return !Modifier.isAbstract(type.getModifiers());
    }

    @SuppressWarnings("deprecation") // Applications still use getSingletons.
    static Resources of(Settings settings, Discovery classes, BeanManager beans) {
        ResourceConfig config = new ResourceConfig()
                .property(ServerProperties.WADL_FEATURE_DISABLE, true)
                .property(ServerProperties.PROCESSING_RESPONSE_ERRORS_ENABLED, true)
                .property(CommonProperties.USE_VIRTUAL_THREADS, true)
                // These load XML and image libraries at every start.
                .property(CommonProperties.PROVIDER_DEFAULT_DISABLE, "ALL");
        List<Class<?>> applications = classes.all().stream()
                .filter(type -> Application.class.isAssignableFrom(type) && isConcrete(type))
                .toList();
        if (applications.size() > 1) {
            throw new IllegalStateException("there can be one Application, but there are " + applications);
        }
        String prefix = "";
        if (!applications.isEmpty()) {
            Class<?> type = applications.getFirst();
            Application application =
                    (Application) beans.createInstance().select(type).get();
            config.addProperties(application.getProperties())
                    .registerClasses(application.getClasses())
                    .registerInstances(application.getSingletons());
            ApplicationPath path = type.getAnnotation(ApplicationPath.class);
            prefix = path == null
                    ? ""
                    : ("/" + path.value()).replaceAll("/+", "/").replaceFirst("/\\*?$", "");
        }
        if (config.getClasses().isEmpty() && config.getSingletons().isEmpty()) {
            classes.all().stream()
                    .filter(type -> isRoot(type) || (type.isAnnotationPresent(Provider.class) && isConcrete(type)))
                    .forEach(config::register);
        }
        config.addProperties(settings.startingWith("jersey.config."));
        return new Resources(config.register(new Access.Filter(), Priorities.AUTHORIZATION), prefix);
    }
}
