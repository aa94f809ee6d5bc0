package example.bar;

import dev.treadle.microprofile.RunOn;
import jakarta.inject.Inject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;

/** A route that hogs a carrier, and its fix. */
@Path("cocktail")
public class Cocktail {
    @Inject
    Shaker shaker;

    /** A virtual thread gives up its carrier only when it waits, and this one never does. */
    @GET
    @Path("hogging")
    public String hogging() {
        return shaker.shake();
    }

    /** The operating system shares the processors between platform threads and the carriers. */
    @GET
    @Path("fixed")
    @RunOn("shakers")
    public String fixed() {
        return shaker.shake();
    }
}
