package example.bar;

import io.smallrye.mutiny.Uni;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.ws.rs.ClientErrorException;
import jakarta.ws.rs.core.Response.Status;
import java.time.Duration;
import java.util.Set;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** Stands for a slow service, with a blocking and a reactive client. A keg that is empty shows that halfway. */
@ApplicationScoped
class Tap {
    private static final Set<String> IN_STOCK = Set.of("ale", "cider", "stout");

    @Inject
    @ConfigProperty(name = "bar.pour-millis")
    long millis;

    Drink draw(String name) throws InterruptedException {
        Thread.sleep(timeFor(name));
        return glassOf(name);
    }

    Uni<Drink> drawLater(String name) {
        return Uni.createFrom().item(name).onItem().delayIt().by(timeFor(name)).map(Tap::glassOf);
    }

    private Duration timeFor(String name) {
        return Duration.ofMillis(millis).dividedBy(IN_STOCK.contains(name) ? 1 : 2);
    }

    static Drink glassOf(String name) {
        if (!IN_STOCK.contains(name)) {
            throw new ClientErrorException("the keg is empty", Status.CONFLICT);
        }
        return new Drink(name);
    }
}
