package dev.treadle.microprofile;

import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.HttpException;
import dev.treadle.http.Status;
import io.smallrye.faulttolerance.AsyncExecutorProvider;
import io.smallrye.faulttolerance.FaultToleranceExtension;
import io.smallrye.faulttolerance.metrics.MetricsIntegration;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.eclipse.microprofile.faulttolerance.exceptions.BulkheadException;
import org.eclipse.microprofile.faulttolerance.exceptions.CircuitBreakerOpenException;
import org.eclipse.microprofile.faulttolerance.exceptions.TimeoutException;
import org.glassfish.jersey.server.ResourceConfig;
import org.jboss.weld.environment.se.ContainerLifecycleObserver;
import org.jboss.weld.environment.se.Weld;

/** SmallRye Fault Tolerance, with its meters under {@code /observe} and {@code @Asynchronous} on virtual threads. */
final class FaultTolerance implements Part {
    private final ExecutorService threads = Executors.newThreadPerTaskExecutor(Thread.ofVirtual()
            .name("treadle-async")
            .inheritInheritableThreadLocals(false)
            .factory());

    private static final class Full extends Failures<BulkheadException> {
        @Override
        Throwable meaning(BulkheadException failure) {
            return new LimitExceededException("bulkhead", "is full", Duration.ofSeconds(1));
        }
    }

    private static final class Open extends Failures<CircuitBreakerOpenException> {
        @Override
        Throwable meaning(CircuitBreakerOpenException failure) {
            return new LimitExceededException("circuit breaker", "is open", Duration.ofSeconds(1));
        }
    }

    private static final class Late extends Failures<TimeoutException> {
        @Override
        Throwable meaning(TimeoutException failure) {
            return new HttpException(Status.GATEWAY_TIMEOUT, "the request took too long", failure);
        }
    }

    @Override
    public boolean replaces(Class<?> extension) {
        return extension == FaultToleranceExtension.class;
    }

    @Override
    public void addTo(Weld cdi) {
        // Left to itself, it would take the OpenTelemetry API on the class path for a source of meters.
        cdi.addExtension(new FaultToleranceExtension(MetricsIntegration.MICROMETER))
                .addContainerLifecycleObserver(ContainerLifecycleObserver.afterBeanDiscovery(event -> event.addBean()
                        .types(AsyncExecutorProvider.class)
                        .scope(Singleton.class)
                        .alternative(true)
                        .priority(1)
                        .<AsyncExecutorProvider>createWith(_ -> () -> threads)));
    }

    @Override
    public void addTo(ResourceConfig rest, BeanManager beans) {
        Failures.addTo(rest, new Full(), new Open(), new Late());
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}
