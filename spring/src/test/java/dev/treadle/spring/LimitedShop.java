package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import dev.treadle.websocket.WebSocket;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.ServletContext;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.OnMessage;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.MDC;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** An application whose requests can be held, on a real port. */
final class LimitedShop implements AutoCloseable {
    final ConfigurableApplicationContext context;
    final Routes routes;

    private final Client client = Client.builder().build();
    private final List<Future<Response>> held = new ArrayList<>();

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import(Routes.class)
    static class Application {
        @Bean
        SmartInitializingSingleton socket(ServletContext servlets) {
            return () -> {
                try {
                    ((ServerContainer) Objects.requireNonNull(servlets.getAttribute(ServerContainer.class.getName())))
                            .addEndpoint(Echo.class);
                } catch (DeploymentException e) {
                    throw new IllegalStateException(e);
                }
            };
        }
    }

    @ServerEndpoint("/reports/socket")
    public static final class Echo {
        @OnMessage
        public String echo(String text) {
            return text;
        }
    }

    @RestController
    static class Routes {
        private final Semaphore arrived = new Semaphore(0);
        private final Semaphore go = new Semaphore(0);
        private final JdbcTemplate jdbc;
        private final ObservationRegistry observations;

        Routes(JdbcTemplate jdbc, ObservationRegistry observations) {
            this.jdbc = jdbc;
            this.observations = observations;
        }

        void awaitArrival() throws InterruptedException {
            assertThat(arrived.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
        }

        void release(int requests) {
            go.release(requests);
        }

        @GetMapping({"/hold", "/reports/hold", "/actuator/hold"})
        String hold() throws InterruptedException {
            arrived.release();
            go.acquire();
            return "held";
        }

        @GetMapping("/reports/later")
        Callable<String> later() {
            return this::hold;
        }

        @Transactional
        @GetMapping("/transaction/hold")
        public String holdConnection() throws InterruptedException {
            return hold();
        }

        @Transactional
        @GetMapping("/transaction")
        public String transaction() {
            return query();
        }

        @GetMapping("/query")
        String query() {
            return String.valueOf(jdbc.queryForObject("select 1", String.class));
        }

        @RequestMapping("/**")
        String anything() {
            return "page";
        }

        /** What the request's thread has, and then what its child has. */
        @Transactional
        @GetMapping("/scope")
        public String scope(@RequestParam String user) throws Exception {
            String before =
                    MDC.get("user") + " " + SecurityContextHolder.getContext().getAuthentication();
            MDC.put("user", user);
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(user, ""));
            RequestContextHolder.currentRequestAttributes().setAttribute("user", user, RequestAttributes.SCOPE_REQUEST);
            Observation parent = Objects.requireNonNull(observations.getCurrentObservation());
            try (var scope = TaskScope.open()) {
                var child = scope.fork(() -> {
                    String seen = Stream.of(
                                    MDC.get("user"),
                                    Objects.requireNonNull(SecurityContextHolder.getContext()
                                                    .getAuthentication())
                                            .getName(),
                                    RequestContextHolder.currentRequestAttributes()
                                            .getAttribute("user", RequestAttributes.SCOPE_REQUEST),
                                    LocaleContextHolder.getLocale(),
                                    parent.equals(observations.getCurrentObservation()),
                                    TransactionSynchronizationManager.isActualTransactionActive(),
                                    TransactionSynchronizationManager.getResourceMap()
                                            .size())
                            .toList()
                            .toString();
                    SecurityContextHolder.getContext().setAuthentication(null);
                    return seen;
                });
                scope.join();
                return before + " " + child.get() + " "
                        + Objects.requireNonNull(
                                        SecurityContextHolder.getContext().getAuthentication())
                                .getName();
            }
        }
    }

    LimitedShop(String... properties) {
        context = new SpringApplicationBuilder(Application.class)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "spring.datasource.hikari.maximum-pool-size=2",
                        "treadle.limits.data-sources.data-source.concurrency=1",
                        "treadle.limits.data-sources.data-source.queue=0",
                        "treadle.limits.paths.reports.patterns=/reports/**,/export",
                        "treadle.limits.paths.reports.concurrency=1",
                        "treadle.limits.paths.reports.queue=0")
                .properties(properties)
                .run();
        routes = context.getBean(Routes.class);
    }

    /** A URI on the main port. */
    String uri(String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path;
    }

    Response send(Request request) throws IOException {
        return client.send(request.target().startsWith("/") ? request.withTarget(uri(request.target())) : request);
    }

    Response get(String target) throws IOException {
        return send(Request.get(target));
    }

    /** With no client to tidy the target. */
    int statusOf(String method, String target) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.ofLiteral("127.0.0.1"), URI.create(uri("")).getPort())) {
            socket.getOutputStream()
                    .write((method + " " + target + " HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
                            .getBytes(UTF_8));
            return Integer.parseInt(new String(socket.getInputStream().readAllBytes(), UTF_8).substring(9, 12));
        }
    }

    WebSocket webSocket(String path) throws IOException {
        return client.webSocket(uri(path));
    }

    Future<Response> start(String path) {
        return client.sendAsync(Request.get(uri(path)));
    }

    void hold(String path) throws InterruptedException {
        held.add(start(path));
        routes.awaitArrival();
    }

    Server server() {
        return ((TreadleWebServer) Objects.requireNonNull(((WebServerApplicationContext) context).getWebServer()))
                .server()
                .orElseThrow();
    }

    /** Lets the held requests go, and waits until their permits are back. */
    void release() throws Exception {
        routes.release(held.size());
        for (Future<Response> reply : held) {
            assertThat(reply.get(30, TimeUnit.SECONDS).body().text()).isEqualTo("held");
        }
        held.clear();
        until(() -> server().requests().running() == 0);
    }

    static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    @Override
    public void close() {
        client.close();
        context.close();
    }
}
