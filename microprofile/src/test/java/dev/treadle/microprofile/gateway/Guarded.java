package dev.treadle.microprofile.gateway;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.microprofile.faulttolerance.Asynchronous;
import org.eclipse.microprofile.faulttolerance.Bulkhead;
import org.eclipse.microprofile.faulttolerance.CircuitBreaker;
import org.eclipse.microprofile.faulttolerance.Fallback;
import org.eclipse.microprofile.faulttolerance.Retry;
import org.eclipse.microprofile.faulttolerance.Timeout;

@Path("guarded")
@ApplicationScoped
public class Guarded {
    static final Semaphore GATE = new Semaphore(0);

    private final AtomicInteger tries = new AtomicInteger();

    @GET
    @Path("retry")
    @Retry(maxRetries = 2, jitter = 0)
    @Fallback(fallbackMethod = "giveUp")
    public String retry() {
        throw new IllegalStateException("try " + tries.incrementAndGet());
    }

    String giveUp() {
        return "gave up after " + tries;
    }

    @GET
    @Path("slow")
    @Timeout(20)
    public String slow() throws InterruptedException {
        new CountDownLatch(1).await();
        return "never";
    }

    @GET
    @Path("breaker")
    @CircuitBreaker(requestVolumeThreshold = 1, delay = 600_000)
    public String breaker() {
        throw new IllegalStateException("secret");
    }

    @GET
    @Path("bulkhead")
    @Bulkhead(1)
    public String bulkhead() throws InterruptedException {
        GATE.acquire();
        return "done";
    }

    @GET
    @Path("async")
    @Asynchronous
    public CompletionStage<String> async() {
        return CompletableFuture.completedFuture(
                Thread.currentThread().getName() + " " + Thread.currentThread().isVirtual());
    }
}
