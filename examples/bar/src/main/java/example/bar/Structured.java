package example.bar;

import dev.treadle.concurrent.TaskScope;
import jakarta.inject.Inject;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;

/** Each pour is a child of the request. The first failure interrupts the others, and none outlives its scope. */
@Path("structured")
@Produces(MediaType.APPLICATION_JSON)
public class Structured {
    @Inject
    Bartender bartender;

    @POST
    @Path("one")
    public List<Drink> one(@QueryParam("drink") @DefaultValue("ale") String name) throws InterruptedException {
        try (var scope = TaskScope.<Drink>open()) {
            var drink = scope.fork(() -> bartender.pour(name));
            scope.join();
            return bartender.store(List.of(drink.get()));
        }
    }

    @POST
    @Path("sequence")
    public List<Drink> sequence(@QueryParam("drink") @DefaultValue("ale") List<String> names)
            throws InterruptedException {
        return bartender.store(TaskScope.map(names, 1, bartender::pour));
    }

    @POST
    @Path("parallel")
    public List<Drink> parallel(@QueryParam("drink") @DefaultValue("ale") List<String> names)
            throws InterruptedException {
        return bartender.store(TaskScope.map(names, bartender::pour));
    }
}
