package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import dev.treadle.http.Router;
import jakarta.enterprise.inject.spi.BeanManager;
import java.util.ArrayList;
import java.util.List;
import org.glassfish.jersey.server.ResourceConfig;
import org.jboss.weld.environment.se.Weld;

/** The glue for one optional library. Its class is loaded only if that library is there. */
interface Part extends Registration {
    static List<Part> present(Settings settings, Discovery classes) {
        List<Part> parts = new ArrayList<>();
        if (has("com.arjuna.ats.jta.cdi.TransactionExtension")) {
            parts.add(new Transactions());
        }
        if (settings.treadle().value(Database.URL).isPresent()) {
            require(Database.URL, "io.agroal.pool.DataSource", "io.agroal:agroal-pool");
            require(Database.URL, "io.agroal.narayana.NarayanaTransactionIntegration", "io.agroal:agroal-narayana");
            require(Database.URL, "com.arjuna.ats.jta.cdi.TransactionExtension", "org.jboss.narayana.jta:narayana-jta");
            Database database = new Database(settings.treadle());
            parts.add(database);
            if (has("org.hibernate.Session")) {
                parts.add(new PersistenceUnits(settings, classes, database));
            }
        } else if (has("jakarta.persistence.Entity")
                && !classes.annotated(jakarta.persistence.Entity.class).isEmpty()) {
            throw new IllegalStateException("the application has entities, but " + Database.URL + " is not set");
        }
        if (has("io.smallrye.faulttolerance.FaultToleranceExtension")) {
            parts.add(new FaultTolerance());
        }
        if (has("io.smallrye.openapi.jaxrs.JaxRsAnnotationScanner")) {
            parts.add(new OpenApi(settings, classes));
        }
        for (String key :
                List.of("mp.jwt.verify.publickey", "mp.jwt.verify.publickey.location", "mp.jwt.decrypt.key.location")) {
            if (settings.treadle().value(key).isPresent()) {
                require(key, "io.smallrye.jwt.auth.principal.JWTParser", "io.smallrye:smallrye-jwt");
                parts.add(new Jwt());
                break;
            }
        }
        return parts;
    }

    private static void require(String key, String className, String artifact) {
        if (!has(className)) {
            throw new IllegalStateException(key + " is set, which needs the dependency " + artifact);
        }
    }

    private static boolean has(String className) {
        try {
            Class.forName(className, false, Part.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException _) {
            return false;
        }
    }

    /** Whether it adds an extension of this class itself, so that the one on the class path is left out. */
    default boolean replaces(Class<?> extension) {
        return false;
    }

    /** Before CDI starts. */
    default void addTo(Weld cdi) {}

    /** Before Jersey starts. */
    default void addTo(ResourceConfig rest, BeanManager beans) {}

    /** Before the server starts. */
    default void addTo(Router.Builder routes) {}

    /** On a request's thread, once Jersey has let go of it. What it throws fails the request. */
    default void afterRequest() {}

    /** After CDI has stopped. */
    @Override
    default void close() {}
}
