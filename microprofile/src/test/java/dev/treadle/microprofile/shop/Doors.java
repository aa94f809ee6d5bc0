package dev.treadle.microprofile.shop;

import dev.treadle.concurrent.TaskScope;
import jakarta.annotation.security.DenyAll;
import jakarta.annotation.security.PermitAll;
import jakarta.annotation.security.RolesAllowed;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import java.util.List;

/** Each way to reach a method that only some may call. */
public final class Doors {
    private Doors() {}

    @Path("denied")
    @DenyAll
    public static final class Denied {
        @GET
        public String get() {
            return "secret";
        }

        @GET
        @Path("open")
        @PermitAll
        public String open() {
            return "open";
        }
    }

    public interface Finder<K> {
        @RolesAllowed("admin")
        String find(K key);
    }

    @RolesAllowed("admin")
    public abstract static class Locked {}

    @Path("vault")
    public static class Vault extends Locked {
        @GET
        public String get() {
            return "secret";
        }

        @Path("drawer")
        public Drawer drawer() {
            return new Drawer();
        }
    }

    @PermitAll
    public static class Drawer {
        @GET
        public String get() {
            return "drawer";
        }

        @Path("deeper")
        public Drawer deeper() {
            return this;
        }
    }

    @ApplicationScoped
    @RolesAllowed("admin")
    public static class Cabinet {
        @GET
        public String get() {
            return "secret";
        }
    }

    @ApplicationScoped
    @RolesAllowed("admin")
    public static class Safe {
        public String open() {
            return "secret";
        }
    }

    @Path("lobby")
    public static class Lobby implements Finder<String> {
        @Inject
        Safe safe;

        @Inject
        Cabinet cabinet;

        @GET
        @Path("inherited/{key}")
        @Override
        public String find(@PathParam("key") String key) {
            return "secret";
        }

        @Path("drawer")
        public Drawer drawer() {
            return new Drawer();
        }

        @Path("locked")
        @RolesAllowed("admin")
        public Drawer locked() {
            return new Drawer();
        }

        @Path("proxied")
        public Cabinet cabinet() {
            return cabinet;
        }

        @GET
        @Path("bean")
        public String bean() {
            return safe.open();
        }

        @GET
        @Path("child")
        public String child() throws InterruptedException {
            return TaskScope.map(List.of(1), 1, _ -> safe.open()).getFirst();
        }
    }
}
