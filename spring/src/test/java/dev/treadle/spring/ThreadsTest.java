package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.spring.BootServers.Answer;
import dev.treadle.spring.BootServers.Running;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.web.server.servlet.context.AnnotationConfigServletWebServerApplicationContext;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ThreadsTest {
    @RegisterExtension
    final BootServers servers = new BootServers();

    @EnableAsync
    @EnableScheduling
    @ImportAutoConfiguration({
        TreadleServerAutoConfiguration.class,
        DispatcherServletAutoConfiguration.class,
        WebMvcAutoConfiguration.class,
        TaskExecutionAutoConfiguration.class,
        TaskSchedulingAutoConfiguration.class
    })
    @RestController
    static class Application {
        private static volatile CompletableFuture<String> scheduled = new CompletableFuture<>();

        private static String kind() {
            return Thread.currentThread().isVirtual() ? "virtual" : "platform";
        }

        @GetMapping("/request")
        public String request() {
            return kind();
        }

        @GetMapping("/callable")
        public Callable<String> callable() {
            return Application::kind;
        }

        @Async
        @GetMapping("/async")
        public CompletableFuture<String> async() {
            return CompletableFuture.completedFuture(kind());
        }

        @Scheduled(initialDelay = 0)
        public void once() {
            scheduled.complete(kind());
        }
    }

    @ParameterizedTest
    @CsvSource({"--unset, virtual", "--spring.threads.virtual.enabled=false, platform"})
    void everythingRunsOnVirtualThreadsUnlessTheyAreTurnedOff(String argument, String kind) throws Exception {
        Application.scheduled = new CompletableFuture<>();
        try (var context = SpringApplication.run(
                Application.class,
                argument,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.main.banner-mode=off",
                "--logging.level.root=warn")) {
            Running server = new Running((AnnotationConfigServletWebServerApplicationContext) context);
            for (String path : List.of("/request", "/callable", "/async")) {
                assertThat(server.get(path).body()).as(path).isEqualTo(kind);
            }
            assertThat(Application.scheduled.get(30, TimeUnit.SECONDS)).isEqualTo(kind);
        }
    }

    @Test
    void anApplicationWithNoServerIsLeftAlone() {
        var environment = new MockEnvironment().withProperty("spring.main.web-application-type", "none");
        new VirtualThreadsByDefault().postProcessEnvironment(environment, new SpringApplication());
        assertThat(environment.containsProperty("spring.threads.virtual.enabled"))
                .isFalse();
    }

    @Test
    void thePlatformPoolHasTomcatsSizeAndQueue() throws Exception {
        Semaphore entered = new Semaphore(0);
        CountDownLatch release = new CountDownLatch(1);
        Running server = servers.start(
                (_, _) -> {
                    entered.release();
                    release.await();
                    return Thread.currentThread().isVirtual();
                },
                "spring.threads.virtual.enabled=false",
                "server.tomcat.threads.max=2",
                "server.tomcat.threads.max-queue-capacity=1");
        try (ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
            var replies = new ExecutorCompletionService<Answer>(callers);
            try {
                for (int i = 0; i < 4; i++) {
                    var _ = replies.submit(() -> server.get("/"));
                }
                assertThat(replies.take().get().status()).isEqualTo(503);
                assertThat(entered.tryAcquire(2, 30, TimeUnit.SECONDS)).isTrue();
                assertThat(entered.availablePermits()).isZero();
            } finally {
                release.countDown();
            }
            for (int i = 0; i < 3; i++) {
                assertThat(replies.take().get().body()).isEqualTo("false");
            }
        }
    }
}
