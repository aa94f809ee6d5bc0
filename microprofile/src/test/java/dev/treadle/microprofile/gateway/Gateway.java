package dev.treadle.microprofile.gateway;

import dev.treadle.concurrent.TaskScope;
import jakarta.annotation.security.RolesAllowed;
import jakarta.enterprise.context.RequestScoped;
import jakarta.inject.Inject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.eclipse.microprofile.jwt.Claim;
import org.eclipse.microprofile.jwt.JsonWebToken;
import org.eclipse.microprofile.rest.client.inject.RestClient;

@Path("/")
@RequestScoped
public class Gateway {
    @Inject
    @RestClient
    Prices prices;

    @Inject
    JsonWebToken token;

    @Inject
    @Claim("team")
    String team;

    @GET
    @Path("price/{name}")
    public String price(@PathParam("name") String name) {
        return prices.echo(prices.get(name)).toString();
    }

    @GET
    @Path("later/{name}")
    public CompletionStage<String> later(@PathParam("name") String name) {
        return prices.later(name).thenApply(Object::toString);
    }

    @GET
    @Path("admin")
    @RolesAllowed("admin")
    public String admin() throws InterruptedException {
        return TaskScope.map(List.of(1), 1, _ -> token.getName()) + " " + team;
    }
}
