package example.bar;

import jakarta.inject.Inject;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Plain code on the request's virtual thread, and an executor for what runs in parallel. */
@Path("blocking")
@Produces(MediaType.APPLICATION_JSON)
public class Blocking {
    @Inject
    Bartender bartender;

    @POST
    @Path("one")
    public List<Drink> one(@QueryParam("drink") @DefaultValue("ale") String name) throws InterruptedException {
        return bartender.store(List.of(bartender.pour(name)));
    }

    @POST
    @Path("sequence")
    public List<Drink> sequence(@QueryParam("drink") @DefaultValue("ale") List<String> names)
            throws InterruptedException {
        List<Drink> round = new ArrayList<>();
        for (String name : names) {
            round.add(bartender.pour(name));
        }
        return bartender.store(round);
    }

    /** Futures know nothing of each other, so this has to watch for the first failure and cancel the rest itself. */
    @POST
    @Path("parallel")
    public List<Drink> parallel(@QueryParam("drink") @DefaultValue("ale") List<String> names)
            throws InterruptedException, ExecutionException {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var ended = new ExecutorCompletionService<Drink>(threads);
            List<Future<Drink>> pours = names.stream()
                    .map(name -> ended.submit(() -> bartender.pour(name)))
                    .toList();
            try {
                for (int left = pours.size(); left > 0; left--) {
                    ended.take().get();
                }
            } finally {
                threads.shutdownNow();
            }
            return bartender.store(pours.stream().map(Future::resultNow).toList());
        }
    }
}
