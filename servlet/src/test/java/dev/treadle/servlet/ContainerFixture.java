package dev.treadle.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.client.Client;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.EventListener;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Runs a container on a loopback port. An error in the log that the test did not take fails it. */
abstract class ContainerFixture {
    final ContainerBuilder app = ServletContainer.builder();
    final ServerBuilder serving = Server.builder().port(0).stopOnExit(false).stopGrace(Duration.ofSeconds(1));

    /** What the application has noted, in order. */
    final List<String> events = new CopyOnWriteArrayList<>();

    private final BlockingQueue<LogRecord> errors = new LinkedBlockingQueue<>();
    private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();
    private final Logger logger = Logger.getLogger("dev.treadle");
    private @Nullable ServletContainer container;
    private @Nullable Server server;

    interface Action {
        void serve(HttpServletRequest request, HttpServletResponse response) throws Exception;
    }

    interface Probe {
        @Nullable
        Object see(HttpServletRequest request) throws Exception;
    }

    @BeforeEach
    final void captureLog() {
        java.util.logging.Handler capture = new java.util.logging.Handler() {
            @Override
            public void publish(LogRecord record) {
                if (record.getLevel().equals(java.util.logging.Level.SEVERE)) {
                    errors.add(record);
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        logger.setUseParentHandlers(false);
        logger.addHandler(capture);
        open.push(() -> {
            logger.removeHandler(capture);
            logger.setUseParentHandlers(true);
        });
    }

    @AfterEach
    final void stopAndCheckLog() throws Exception {
        while (!open.isEmpty()) {
            open.pop().close();
        }
        LogRecord error = errors.peek();
        if (error != null) {
            throw new AssertionError("an error was logged: " + error.getMessage(), error.getThrown());
        }
    }

    /** Waits for an error in the log, and returns its exception. */
    final Throwable loggedError() throws InterruptedException {
        return next(errors).getThrown();
    }

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        return Objects.requireNonNull(queue.poll(30, TimeUnit.SECONDS), "nothing came");
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30));
    }

    final void awaitEvents(String... expected) {
        eventually().until(() -> events.size() >= expected.length);
        assertThat(events).containsExactly(expected);
    }

    final <T extends AutoCloseable> T closing(T resource) {
        open.push(resource);
        return resource;
    }

    static Servlet servlet(Action action) {
        return new GenericServlet() {
            private static final long serialVersionUID = 1L;

            @Override
            public void service(ServletRequest request, ServletResponse response) throws ServletException, IOException {
                try {
                    action.serve((HttpServletRequest) request, (HttpServletResponse) response);
                } catch (ServletException | IOException | RuntimeException e) {
                    throw e;
                } catch (Exception e) {
                    throw new ServletException(e);
                }
            }
        };
    }

    final void on(String pattern, Action action) {
        app.servlet(pattern, servlet(action));
    }

    /** Adds a servlet that answers with what it sees, in UTF-8. */
    final void show(String pattern, Probe probe) {
        on(pattern, (request, response) -> write(response, probe.see(request)));
    }

    static void write(ServletResponse response, @Nullable Object value) throws IOException {
        response.getOutputStream().write(String.valueOf(value).getBytes(UTF_8));
    }

    static String words(@Nullable Object... values) {
        return Arrays.stream(values).map(String::valueOf).collect(Collectors.joining(" "));
    }

    /** The class of what a step throws. */
    static String thrown(Listeners.Step step) {
        Throwable failure = catchThrowable(step::run);
        return failure == null ? "nothing" : failure.getClass().getSimpleName();
    }

    final void listen(EventListener listener) {
        app.initializer((_, context) -> context.addListener(listener));
    }

    /** Adds a filter that notes its name and the type of each dispatch. */
    final void note(String name, String pattern, EnumSet<DispatcherType> types) {
        app.initializer((_, context) -> {
            FilterRegistration.Dynamic added = context.addFilter(name, (request, response, chain) -> {
                events.add(words(name, request.getDispatcherType()));
                chain.doFilter(request, response);
            });
            added.setAsyncSupported(true);
            added.addMappingForUrlPatterns(types, true, pattern);
        });
    }

    final ServletContainer container() throws ServletException {
        if (container == null) {
            container = closing(app.start());
        }
        return container;
    }

    final Server server() throws Exception {
        if (server == null) {
            server = closing(serving.handler(container()).start());
        }
        return server;
    }

    /** Waits until every request has given up its place. */
    final void awaitIdle() throws Exception {
        Server running = server();
        eventually()
                .until(() -> running.requests().running() + running.streams().running() == 0);
    }

    final RawClient connect() throws Exception {
        return closing(new RawClient(server().port()));
    }

    final Client client(Version version) throws Exception {
        return closing(Client.builder().baseUri(server().uri()).version(version).build());
    }

    final Answer get(String target, String... headers) throws Exception {
        return connect().request("GET " + target, headers).answer();
    }

    /** A bar in the content stands for CRLF. */
    final Answer post(String target, String type, String content) throws Exception {
        return connect()
                .request(
                        "POST " + target,
                        "Content-Type: " + type,
                        "Content-Length: " + content.replace("|", "\r\n").length())
                .send(content)
                .answer();
    }
}
