package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Execution;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.FilterConfig;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestEvent;
import jakarta.servlet.ServletRequestListener;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletSecurityElement;
import jakarta.servlet.SessionTrackingMode;
import jakarta.servlet.annotation.ServletSecurity;
import jakarta.servlet.http.HttpServlet;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest extends ContainerFixture {
    private final class Noting extends GenericServlet {
        private static final long serialVersionUID = 1L;

        @Override
        public void init() throws ServletException {
            events.add("init " + getServletName());
            if (getInitParameter("fails") != null) {
                throw new ServletException("no start");
            }
        }

        @Override
        public void service(ServletRequest request, ServletResponse response) {}

        @Override
        public void destroy() {
            events.add("destroy " + getServletName());
        }
    }

    @ServletSecurity
    public static final class Guarded extends HttpServlet {
        private static final long serialVersionUID = 1L;
    }

    private ServletRegistration.Dynamic add(ServletContext context, String name, int order) {
        ServletRegistration.Dynamic added = context.addServlet(name, new Noting());
        added.addMapping("/" + name);
        added.setLoadOnStartup(order);
        return added;
    }

    private ServletContextListener contextListener(String name) {
        return new ServletContextListener() {
            @Override
            public void contextInitialized(ServletContextEvent event) {
                events.add("start " + name);
            }

            @Override
            public void contextDestroyed(ServletContextEvent event) {
                events.add("stop " + name);
            }
        };
    }

    @Test
    void listenersStartFirstAndStopLast() throws Exception {
        listen(contextListener("one"));
        listen(contextListener("two"));
        app.initializer((_, context) -> {
            add(context, "b", 2);
            add(context, "a", 1);
            add(context, "lazy", -1);
            add(context, "unused", -1);
        });
        app.filter("/*", new Filter() {
            @Override
            public void init(FilterConfig config) {
                events.add("init filter");
            }

            @Override
            public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                    throws IOException, ServletException {
                chain.doFilter(request, response);
            }

            @Override
            public void destroy() {
                events.add("destroy filter");
            }
        });
        get("/lazy");
        File temporary = (File) container().context().getAttribute(ServletContext.TEMPDIR);

        container().close();
        container().close();

        awaitEvents(
                "start one",
                "start two",
                "init filter",
                "init a",
                "init b",
                "init lazy",
                "destroy b",
                "destroy a",
                "destroy lazy",
                "destroy filter",
                "stop two",
                "stop one");
        assertThat(temporary).doesNotExist();
        assertThat(get("/lazy").status()).isEqualTo(503);
    }

    @Test
    void aFailedStartStopsWhatHadStarted() {
        listen(contextListener("one"));
        app.initializer((_, context) -> {
            add(context, "a", 1);
            add(context, "b", 2).setInitParameter("fails", "");
            add(context, "c", 3);
        });

        assertThatThrownBy(app::start).hasMessage("no start");
        awaitEvents("start one", "init a", "init b", "destroy a", "stop one");
    }

    @Test
    void aLazyServletIsInitialisedOnceAndOneThatFailsIsTriedAgain() throws Exception {
        app.initializer((_, context) -> {
            add(context, "good", -1);
            add(context, "bad", -1).setInitParameter("fails", "");
        });
        Client client = client(Version.HTTP_2);

        IntStream.range(0, 20)
                .mapToObj(_ -> client.sendAsync(Request.get("/good")))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(words(get("/bad").status(), get("/bad").status())).isEqualTo("500 500");
        awaitEvents("init good", "init bad", "init bad");
        assertThat(List.of(loggedError(), loggedError()))
                .extracting(Throwable::getMessage)
                .containsOnly("no start");
    }

    @Test
    void registrationRefusesClashesAndEndsWithTheStart() throws Exception {
        app.initializer((_, context) -> {
            add(context, "a", -1);
            ServletRegistration b = add(context, "b", -1);
            events.add(words(
                    context.addServlet("a", new Noting()),
                    b.addMapping("/a", "/c"),
                    b.getMappings(),
                    thrown(() -> b.addMapping("c")),
                    context.setInitParameter("p", "1"),
                    context.setInitParameter("p", "2")));
        });
        listen(new ServletContextListener() {
            @Override
            public void contextInitialized(ServletContextEvent event) {
                events.add(words(
                        thrown(() -> add(event.getServletContext(), "d", -1)),
                        thrown(() -> event.getServletContext().addListener(contextListener("late")))));
            }
        });

        ServletContext context = container().context();

        awaitEvents("null [/a] [/b] IllegalArgumentException true false", "nothing IllegalArgumentException");
        assertThat(context.getServletRegistrations()).containsOnlyKeys("a", "b", "d");
        assertThat(words(thrown(() -> add(context, "e", -1)), thrown(() -> context.addServlet("f", "NoSuchClass"))))
                .isEqualTo("IllegalStateException IllegalStateException");
    }

    @Test
    void aDispatcherThatWasTakenDuringTheStartLeadsToItsServlet() throws Exception {
        show("/target", _ -> "target");
        app.initializer(
                (_, context) -> context.addServlet("front", servlet(context.getRequestDispatcher("/target")::forward))
                        .addMapping("/front"));

        assertThat(get("/front").text()).isEqualTo("target");
    }

    @ParameterizedTest
    @CsvSource({"/plain,false", "/error,false", "/async,false", "/plain,true", "/error,true", "/async,true"})
    void requestListenersHearOnceOfEachRequest(String path, boolean pooled) throws Exception {
        if (pooled) {
            app.execution(Execution.pool("servlets", 4));
        }
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        listen(new ServletRequestListener() {
            @Override
            public void requestInitialized(ServletRequestEvent event) {
                threads.add(Thread.currentThread());
                events.add("in");
            }

            @Override
            public void requestDestroyed(ServletRequestEvent event) {
                threads.add(Thread.currentThread());
                events.add("out");
            }
        });
        app.errorPage("/plain");
        on("/plain", (_, _) -> events.add("served"));
        on("/error", (_, response) -> response.sendError(400));
        on("/async", (request, _) -> request.startAsync().dispatch("/plain"));

        get(path);

        awaitIdle();
        awaitEvents("in", "served", "out");
        if (!pooled || !path.equals("/async")) {
            assertThat(threads).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void allApplicationCodeHasTheApplicationsClassLoader(boolean pooled) throws Exception {
        if (pooled) {
            app.execution(Execution.pool("servlets", 2));
        }
        ClassLoader loader = closing(new URLClassLoader(new URL[0]));
        Runnable check =
                () -> events.add(words(loader.equals(Thread.currentThread().getContextClassLoader())));
        app.classLoader(loader).initializer((_, _) -> check.run());
        on("/", (request, _) -> {
            check.run();
            AsyncContext async = request.startAsync();
            async.start(() -> {
                check.run();
                async.complete();
            });
        });

        get("/");

        awaitEvents("true", "true", "true");
    }

    private static void assertRefused(ServletContainerInitializer initializer, String message) {
        assertThatThrownBy(ServletContainer.builder().initializer(initializer)::start)
                .hasMessageContaining(message);
    }

    @Test
    void whatIsOutOfScopeFailsTheStartAndSaysSo(@TempDir Path folder) throws Exception {
        assertRefused((_, context) -> context.addJspFile("a", "/a.jsp"), "no JSP");
        assertRefused((_, context) -> context.declareRoles("admin"), "no container-managed login");
        assertRefused((_, context) -> context.addServlet("a", Guarded.class), "container-managed security");
        assertRefused(
                (_, context) -> add(context, "a", 1).setServletSecurity(new ServletSecurityElement()),
                "container-managed security");
        assertRefused((_, context) -> context.setSessionTrackingModes(Set.of(SessionTrackingMode.SSL)), "not by SSL");
        Path war = Files.createFile(folder.resolve("app.war"));
        assertThatThrownBy(ServletContainer.builder().documentRoot(war)::start).hasMessageContaining("no WAR files");
        Files.createFile(Files.createDirectory(folder.resolve("WEB-INF")).resolve("web.xml"));
        assertThatThrownBy(ServletContainer.builder().documentRoot(folder)::start)
                .hasMessageContaining("web.xml: register what it declares in code");
    }

    @Test
    void aBadSettingIsRefusedAtOnce() {
        assertThat(List.of("shop", "/shop/", "/a/../b", "/a;b"))
                .allSatisfy(
                        path -> assertThatThrownBy(() -> app.contextPath(path)).hasMessageContaining("contextPath"));
        assertThatThrownBy(() -> app.errorPage("error")).hasMessageContaining("must start with a slash");
        assertThatThrownBy(() -> app.maxSessions(0)).hasMessageContaining("maxSessions");
    }
}
