package example.bar;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import org.jspecify.annotations.Nullable;

/** A route that pins, and its fix. Each fetches the menu at its first request, and keeps it. */
@Path("menu")
@ApplicationScoped
public class Menu {
    private @Nullable String fetched;

    /** A thread that waits in a static initialiser keeps its carrier. */
    private static final class Holder {
        static final String MENU = fetch();
    }

    @GET
    @Path("pinning")
    public String pinning() {
        return Holder.MENU;
    }

    /** One that waits in {@code synchronized} gives it up. */
    @GET
    @Path("fixed")
    public synchronized String fixed() {
        if (fetched == null) {
            fetched = fetch();
        }
        return fetched;
    }

    /** Stands for a call to the brewery. */
    private static String fetch() {
        try {
            Thread.sleep(500);
            return "ale, cider, stout";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
