package example.bar;

import jakarta.inject.Inject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

/** How many drinks the database has. */
@Path("tab")
public class Tab {
    @Inject
    Bartender bartender;

    @GET
    @Produces(MediaType.TEXT_PLAIN)
    public long count() {
        return bartender.stored();
    }
}
