package dev.treadle.microprofile.gateway;

import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import java.util.concurrent.CompletionStage;
import org.eclipse.microprofile.rest.client.inject.RegisterRestClient;

@RegisterRestClient(configKey = "prices")
@Path("prices")
@Produces("application/json")
@Consumes("application/json")
public interface Prices {
    record Price(String name, int cents) {}

    @GET
    @Path("{name}")
    Price get(@PathParam("name") String name);

    @GET
    @Path("{name}")
    CompletionStage<Price> later(@PathParam("name") String name);

    @POST
    Price echo(Price price);
}
