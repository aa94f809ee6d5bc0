package dev.treadle.microprofile.shop;

import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.TaskScope;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Inject;
import jakarta.json.Json;
import jakarta.json.JsonObject;
import jakarta.ws.rs.ClientErrorException;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.CookieParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.FormParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.UriInfo;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.microprofile.config.inject.ConfigProperty;

@Path("basics")
public class Basics {
    static final AtomicInteger DESTROYED = new AtomicInteger();

    public record Item(String name, int count) {}

    static class Missing extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    public static class Shelf {
        @GET
        @Path("{row}")
        public String row(@PathParam("row") String row) {
            return "row " + row;
        }
    }

    @Inject
    @ConfigProperty(name = "shop.greeting")
    String greeting;

    @Inject
    @ConfigProperty(name = "shop.size")
    int size;

    @QueryParam("name")
    String name;

    @PreDestroy
    void destroy() {
        if ("counted".equals(name)) {
            DESTROYED.incrementAndGet();
        }
    }

    @GET
    public String hello() {
        return greeting + " " + name + " " + size + " " + Thread.currentThread().isVirtual();
    }

    @GET
    @Path("items/{id: \\d+}")
    @Produces("application/json")
    public Item item(@PathParam("id") int id) {
        return new Item("café", id);
    }

    @POST
    @Path("items")
    @Consumes("application/json")
    @Produces("application/json")
    public Response add(Item item) {
        return Response.created(URI.create("basics/items/" + item.count()))
                .entity(item)
                .build();
    }

    @POST
    @Path("tree")
    @Produces("application/json")
    public JsonObject tree(JsonObject tree) {
        return Json.createObjectBuilder().add("keys", tree.size()).build();
    }

    @POST
    @Path("text")
    public String length(String text) {
        return "" + text.length();
    }

    @POST
    @Path("form")
    public String form(@FormParam("a") String value) {
        return value;
    }

    @POST
    @Path("upload")
    public String upload(InputStream in) throws IOException {
        return "" + in.transferTo(OutputStream.nullOutputStream());
    }

    @DELETE
    public void delete() {}

    @GET
    @Path("uri/{rest: .*}")
    public String uri(@PathParam("rest") String rest, @Context UriInfo uri) {
        return rest + " " + uri.getQueryParameters();
    }

    @GET
    @Path("large")
    public String large() {
        return "x".repeat(200_000);
    }

    @Path("shelf")
    public Shelf shelf() {
        return new Shelf();
    }

    @GET
    @Path("fail/{how}")
    public Response fail(@PathParam("how") String how) throws Exception {
        return switch (how) {
            case "busy" -> throw new LimitExceededException("secret", "is full", Duration.ofSeconds(2));
            case "wrapped" -> throw new IOException(new LimitExceededException("secret", "is full", Duration.ZERO));
            case "described" -> throw new ClientErrorException("secret", 409);
            case "mapped" -> throw new Missing();
            case "error" -> throw new AssertionError("secret");
            case "header" -> Response.ok("secret").header("X-A", "a\r\nX-B: b").build();
            case "unwritable" -> Response.ok(new Item("secret", 1), "image/png").build();
            case "child" -> {
                try (var scope = TaskScope.open()) {
                    var _ = scope.fork(() -> fail("mapped"));
                    scope.join();
                }
                yield null;
            }
            default -> throw new IllegalStateException("secret");
        };
    }

    @POST
    @Path("map")
    public String map(Map<String, Object> map) {
        return "" + map.size();
    }

    @POST
    @Path("number")
    public String number(int number, @CookieParam("c") String cookie) {
        return number + " " + cookie;
    }

    @POST
    @Path("file")
    public String file(File file) {
        return file.length() + " " + file;
    }
}
