package dev.treadle.benchmarks.rest;

import dev.treadle.benchmarks.common.Work;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;

@Path("/")
@ApplicationScoped
public class Greetings {
    public record Greeting(String message) {}

    @GET
    @Path("plaintext")
    @Produces(Work.CONTENT_TYPE)
    public String hello() {
        return Work.HELLO;
    }

    @GET
    @Path("greeting")
    @Produces("application/json")
    public Greeting greeting() {
        return new Greeting(Work.HELLO);
    }
}
