package example.bar;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** Mutiny pipelines, in which no thread waits for a pour. */
@Path("reactive")
@Produces(MediaType.APPLICATION_JSON)
public class Reactive {
    @Inject
    Bartender bartender;

    @POST
    @Path("one")
    public CompletionStage<List<Drink>> one(@QueryParam("drink") @DefaultValue("ale") String name) {
        return store(bartender.pourLater(name).map(List::of));
    }

    @POST
    @Path("sequence")
    public CompletionStage<List<Drink>> sequence(@QueryParam("drink") @DefaultValue("ale") List<String> names) {
        return store(Multi.createFrom()
                .iterable(names)
                .onItem()
                .transformToUniAndConcatenate(bartender::pourLater)
                .collect()
                .asList());
    }

    @POST
    @Path("parallel")
    public CompletionStage<List<Drink>> parallel(@QueryParam("drink") @DefaultValue("ale") List<String> names) {
        return store(Uni.join()
                .all(names.stream().map(bartender::pourLater).toList())
                .andFailFast());
    }

    /** JDBC blocks, so it has to leave the thread that delivered the last drink. */
    private CompletionStage<List<Drink>> store(Uni<List<Drink>> round) {
        return round.emitOn(Thread::startVirtualThread).map(bartender::store).subscribeAsCompletionStage();
    }
}
