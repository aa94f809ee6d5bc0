package dev.treadle.microprofile.shop;

import jakarta.enterprise.context.ApplicationScoped;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

@Readiness
@ApplicationScoped
public class Stock implements HealthCheck {
    static final AtomicBoolean BROKEN = new AtomicBoolean();

    @Override
    public HealthCheckResponse call() {
        if (BROKEN.get()) {
            throw new IllegalStateException("secret");
        }
        return HealthCheckResponse.named("stock").withData("shelves", 3).up().build();
    }
}
