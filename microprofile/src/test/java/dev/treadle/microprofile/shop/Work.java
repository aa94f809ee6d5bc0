package dev.treadle.microprofile.shop;

import dev.treadle.concurrent.TaskScope;
import dev.treadle.microprofile.Limited;
import dev.treadle.microprofile.RunOn;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.AsyncResponse;
import jakarta.ws.rs.container.Suspended;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.SecurityContext;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

@Path("work")
@ApplicationScoped
public class Work {
    static final Semaphore GATE = new Semaphore(0);
    static final Semaphore CANCELLED = new Semaphore(0);
    static final CompletableFuture<String> SHARED = new CompletableFuture<>();
    static final BlockingQueue<CompletableFuture<Basics.Item>> STAGES = new LinkedBlockingQueue<>();
    static final BlockingQueue<AsyncResponse> SUSPENDED = new LinkedBlockingQueue<>();

    @Inject
    Visit visit;

    @Context
    SecurityContext security;

    @GET
    @Path("children")
    public String children() throws InterruptedException {
        return Set.copyOf(TaskScope.map(IntStream.range(0, 50).boxed().toList(), 50, _ -> {
                    visit.note("child");
                    return security.getUserPrincipal().getName();
                }))
                + " " + visit.notes().size();
    }

    @GET
    @Path("pool")
    @RunOn(value = "images", threads = 1, queue = 0)
    public String pool(@QueryParam("wait") boolean wait) throws InterruptedException {
        if (wait) {
            GATE.acquire();
        }
        return Thread.currentThread().isVirtual() + " " + visit.notes() + " "
                + security.getUserPrincipal().getName();
    }

    @GET
    @Path("limited")
    @Limited(value = "till", concurrency = 1, queue = 5)
    public String limited() throws InterruptedException {
        GATE.acquire();
        return "done";
    }

    @GET
    @Path("stage")
    @Limited("till")
    @Produces("application/json")
    public CompletionStage<Basics.Item> stage() {
        CompletableFuture<Basics.Item> stage = new CompletableFuture<>();
        STAGES.add(stage);
        return stage;
    }

    @GET
    @Path("suspended")
    public void suspended(@Suspended AsyncResponse response, @QueryParam("millis") long millis) {
        if (millis > 0) {
            response.setTimeout(millis, TimeUnit.MILLISECONDS);
        } else {
            SUSPENDED.add(response);
        }
    }

    @GET
    @Path("resume")
    public String resume() throws InterruptedException {
        SUSPENDED.take().resume("resumed");
        return visit.notes().toString();
    }

    @GET
    @Path("shared")
    public CompletionStage<String> shared() {
        return SHARED;
    }

    @GET
    @Path("uni/{kind}")
    @Limited(value = "unis", concurrency = 1)
    @Produces("application/json")
    public Uni<Object> uni(@PathParam("kind") String kind) {
        Uni<Object> item = Uni.createFrom().item(new Basics.Item("uni", 1));
        return switch (kind) {
            case "item" -> item;
            case "response" -> item.map(value -> Response.accepted(value).build());
            case "nested" -> Uni.createFrom().item(Response.ok(item).build());
            case "empty" -> Uni.createFrom().nullItem();
            case "never" -> Uni.createFrom().nothing().onCancellation().invoke(() -> CANCELLED.release());
            default -> Uni.createFrom().failure(new Basics.Missing());
        };
    }
}
