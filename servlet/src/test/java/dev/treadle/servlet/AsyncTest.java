package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletRequestEvent;
import jakarta.servlet.ServletRequestListener;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncTest extends ContainerFixture {
    private final BlockingQueue<AsyncContext> waiting = new LinkedBlockingQueue<>();

    /** Notes its events, and then does something about a timeout or an error. */
    private AsyncListener listener(Consumer<AsyncContext> rescue) {
        return new AsyncListener() {
            @Override
            public void onComplete(AsyncEvent event) {
                events.add("complete");
            }

            @Override
            public void onTimeout(AsyncEvent event) {
                events.add("timeout");
                rescue.accept(event.getAsyncContext());
            }

            @Override
            public void onError(AsyncEvent event) {
                events.add("error " + event.getThrowable().getClass().getSimpleName());
                rescue.accept(event.getAsyncContext());
            }

            @Override
            public void onStartAsync(AsyncEvent event) {
                events.add("start");
            }
        };
    }

    private AsyncContext suspend(HttpServletRequest request) {
        AsyncContext async = request.startAsync();
        async.addListener(listener(_ -> {}));
        return async;
    }

    @Test
    void anotherThreadWritesAndCompletesAndThenCanWriteNoMore() throws Exception {
        on("/", (request, _) -> waiting.add(suspend(request)));
        RawClient client = connect().request("GET /");
        AsyncContext async = next(waiting);
        ServletResponse response = async.getResponse();

        write(response, "later");
        async.complete();

        assertThat(client.answer().summary()).isEqualTo("200 later");
        awaitEvents("complete");
        assertThat(words(
                        thrown(() -> write(response, "late")),
                        thrown(async::dispatch),
                        thrown(async::complete),
                        thrown(async.getRequest()::startAsync)))
                .isEqualTo("ClientAbortException IllegalStateException nothing IllegalStateException");
    }

    @Test
    void anEarlyDispatchWaitsForThePassAndKeepsTheWrappers() throws Exception {
        on("/a/*", (request, response) -> {
            if (request.getDispatcherType() == DispatcherType.ASYNC) {
                write(
                        response,
                        words(
                                request instanceof HttpServletRequestWrapper,
                                request.isAsyncStarted(),
                                DispatchTest.view(request, "async")));
                return;
            }
            AsyncContext async = request.startAsync(new HttpServletRequestWrapper(request), response);
            Thread.ofVirtual().start(async::dispatch).join();
            write(
                    response,
                    words(
                            request.isAsyncStarted(),
                            async.hasOriginalRequestAndResponse(),
                            thrown(async::dispatch),
                            thrown(request::startAsync),
                            ""));
        });

        assertThat(get("/a/x;m=1?p=1").text())
                .isEqualTo(
                        "true false IllegalStateException IllegalStateException true false ASYNC /a/x;m=1 /a /x p=1 [1] [/a/x;m=1, , /a, /x, p=1]");
    }

    @Test
    void aDispatchToAPathAddsItsQueryAndNamesTheFirstRequest() throws Exception {
        app.contextPath("/app");
        on("/a", (request, _) -> request.startAsync().dispatch("/b/x?p=2"));
        show("/b/*", request -> DispatchTest.view(request, "async"));

        assertThat(post("/app/a?p=1", "application/x-www-form-urlencoded", "p=0")
                        .text())
                .isEqualTo("ASYNC /app/b/x /b /x p=2 [2, 1, 0] [/app/a, /app, /a, null, p=1]");
    }

    @Test
    void afterAForwardTheDispatchGoesWhereTheSuppliedRequestPoints() throws Exception {
        Probe where = request -> words(request.getRequestURI(), request.getParameter("p"));
        on("/a", (request, response) -> {
            if (request.getDispatcherType() == DispatcherType.ASYNC) {
                write(response, where.see(request));
            } else {
                request.getRequestDispatcher("/b?p=2").forward(request, response);
            }
        });
        on("/b", (request, response) -> {
            if (request.getDispatcherType() == DispatcherType.ASYNC) {
                write(response, where.see(request));
            } else {
                (request.getParameter("supplied") == null
                                ? request.startAsync()
                                : request.startAsync(request, response))
                        .dispatch();
            }
        });

        assertThat(get("/a").text()).isEqualTo("/a null");
        assertThat(get("/a?supplied").text()).isEqualTo("/b 2");
    }

    @Test
    void aListenerHearsOfTheNextCycleAndNoMore() throws Exception {
        on("/a", (request, _) -> suspend(request).dispatch("/b"));
        on("/b", (request, _) -> request.startAsync().complete());

        get("/a");

        awaitIdle();
        awaitEvents("start");
    }

    @Test
    void cyclesCanFollowEachOtherWithoutEnd() throws Exception {
        AtomicInteger passes = new AtomicInteger();
        on("/", (request, response) -> {
            if (passes.incrementAndGet() < 20_000) {
                request.startAsync(request, response).dispatch();
            } else {
                write(response, Arrays.toString(request.getParameterValues("p")));
            }
        });

        assertThat(get("/?p=1").summary()).isEqualTo("200 [1]");
    }

    @Test
    void oneFilterThatDoesNotSupportItForbidsIt() throws Exception {
        app.initializer((_, context) -> context.addFilter(
                        "plain", (request, response, chain) -> chain.doFilter(request, response))
                .addMappingForUrlPatterns(null, true, "/*"));
        show(
                "/",
                request -> words(
                        request.isAsyncSupported(), thrown(request::startAsync), thrown(request::getAsyncContext)));

        assertThat(get("/").text()).isEqualTo("false IllegalStateException IllegalStateException");
    }

    @Test
    void aTimeoutThatNobodyAnswersIsA500WithItsPage() throws Exception {
        app.asyncTimeout(Duration.ofMillis(1)).errorPage(500, "/error");
        on("/", (request, response) -> write(response, suspend(request).getTimeout()));
        show(
                "/error",
                request -> request.getAttribute(RequestDispatcher.ERROR_MESSAGE) + ""
                        + request.getAttribute(RequestDispatcher.ERROR_EXCEPTION));

        assertThat(get("/").summary()).isEqualTo("500 null");
        awaitEvents("timeout", "complete");
    }

    @Test
    void aListenerCanAnswerATimeoutThatWasSetLate() throws Exception {
        app.asyncTimeout(Duration.ZERO);
        on("/", (request, _) -> request.startAsync().addListener(listener(async -> async.dispatch("/fallback"))));
        listen(new ServletRequestListener() {
            @Override
            public void requestInitialized(ServletRequestEvent event) {
                Thread own = Thread.currentThread();
                Thread.ofVirtual().start(() -> {
                    eventually()
                            .until(() -> event.getServletRequest().isAsyncStarted()
                                    && own.getState() == Thread.State.WAITING);
                    event.getServletRequest().getAsyncContext().setTimeout(1);
                });
            }
        });
        show("/fallback", _ -> "fallback");

        assertThat(get("/").summary()).isEqualTo("200 fallback");
        awaitEvents("timeout", "complete");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aTimeoutCutsAReplyShortAndFreesAWriterThatWaits(Version version) throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        BlockingQueue<String> writer = new LinkedBlockingQueue<>();
        on("/", (request, response) -> {
            suspend(request).setTimeout(100);
            write(response, "a");
            response.flushBuffer();
            begun.await();
            Thread.ofVirtual().start(() -> writer.add(thrown(() -> DisconnectTest.writeForEver(response))));
        });

        try (Response reply = client(version).open(Request.get("/"))) {
            begun.countDown();
            assertThat(next(writer)).isEqualTo("ClientAbortException");
            assertThatThrownBy(reply.body()::bytes).isInstanceOf(IOException.class);
        }
        awaitIdle();
        awaitEvents("timeout", "complete");
    }

    @Test
    void aFailureOfThePassGoesToTheListenersAndThenToThePage() throws Exception {
        app.errorPage("/error");
        on("/", (request, _) -> {
            suspend(request).dispatch("/never");
            throw new ArithmeticException();
        });
        show("/error", _ -> "page");

        assertThat(get("/").summary()).isEqualTo("500 page");
        awaitEvents("error ArithmeticException", "complete");
        assertThat(loggedError()).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void aFailureThatAListenerOnlyCompletesIsStillA500AndLogged() throws Exception {
        on("/", (request, _) -> {
            request.startAsync().addListener(listener(AsyncContext::complete));
            throw new ArithmeticException();
        });

        assertThat(get("/").summary()).isEqualTo("500 ");
        assertThat(loggedError()).isInstanceOf(ArithmeticException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailureOfADispatchOrOfStartedWorkReachesTheListeners(boolean dispatch) throws Exception {
        Runnable broken = () -> {
            throw new ArithmeticException();
        };
        on("/broken", (_, _) -> broken.run());
        on("/", (request, _) -> {
            if (dispatch) {
                suspend(request).dispatch("/broken");
            } else {
                suspend(request).start(broken);
            }
        });

        assertThat(get("/").status()).isEqualTo(500);
        awaitEvents("error ArithmeticException", "complete");
        assertThat(loggedError()).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void sendErrorFromAnotherThreadGetsItsPageAtTheCompletion() throws Exception {
        app.errorPage("/error");
        on("/", (request, _) -> waiting.add(request.startAsync()));
        show("/error", _ -> "page");
        RawClient client = connect().request("GET /");
        AsyncContext async = next(waiting);

        ((HttpServletResponse) async.getResponse()).sendError(409);
        async.complete();

        assertThat(client.answer().summary()).isEqualTo("409 page");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aWriteToAClientThatHasGoneTellsTheListeners(Version version) throws Exception {
        on("/", (request, response) -> {
            response.setContentType("text/event-stream");
            waiting.add(suspend(request));
            response.flushBuffer();
        });
        client(version).open(Request.get("/")).close();
        ServletResponse response = next(waiting).getResponse();

        assertThat(thrown(() -> DisconnectTest.writeForEver(response))).isEqualTo("ClientAbortException");
        awaitEvents("error ClientAbortException", "complete");
        awaitIdle();
    }

    @Test
    void aStopWaitsForAnAsynchronousRequestButNotForAnEventStream() throws Exception {
        on("/plain", (request, _) -> waiting.add(request.startAsync()));
        on("/events", (request, response) -> {
            suspend(request);
            response.setContentType("text/event-stream");
            response.flushBuffer();
        });
        connect().request("GET /events").head();
        RawClient client = connect().request("GET /plain");
        AsyncContext async = next(waiting);
        Server server = server();

        Thread stopping = Thread.ofVirtual().start(() -> server.stop(Duration.ofSeconds(50)));
        awaitEvents("error ClientAbortException", "complete");
        async.complete();

        assertThat(client.answer().status()).isEqualTo(200);
        stopping.join();
    }

    @Test
    void theEndOfTheGraceEndsAWaitWithNoErrorInTheLog() throws Exception {
        app.execution(Execution.pool("servlets", 1));
        on("/", (request, _) -> waiting.add(suspend(request)));
        connect().request("GET /");
        next(waiting);

        server().stop(Duration.ZERO);

        awaitEvents("error ClientAbortException", "complete");
    }

    @Test
    void aRequestThatWaitsHoldsNoThreadOfThePool() throws Exception {
        app.execution(Execution.pool("servlets", 1));
        on("/", (request, _) -> waiting.add(request.startAsync()));
        show("/thread", _ -> Thread.currentThread().getName());
        List<RawClient> clients = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            clients.add(connect().request("GET /"));
        }

        eventually().until(() -> waiting.size() == clients.size());
        waiting.forEach(async -> async.dispatch("/thread"));

        for (RawClient client : clients) {
            assertThat(client.answer().text()).startsWith("servlets");
        }
    }

    @Test
    void aFullPoolRefusesRequestsButListenersStillHearOfTheEnd() throws Exception {
        Limit limit = Limit.builder("servlets").concurrency(1).queue(0).build();
        app.execution(Execution.pool(limit));
        on("/", (request, _) -> waiting.add(suspend(request)));
        RawClient client = connect().request("GET /");
        AsyncContext async = next(waiting);
        eventually().until(() -> limit.running() == 0);

        try (var _ = limit.acquire()) {
            assertThat(get("/").status()).isEqualTo(503);
            async.complete();
            assertThat(client.answer().status()).isEqualTo(200);
            awaitEvents("complete");
        }
    }

    @Test
    void aWriterThatRacesTheTimeoutNeverSpoilsAnotherReply() throws Exception {
        on("/", (request, response) -> {
            AsyncContext async = request.startAsync();
            async.setTimeout(1);
            String id = request.getQueryString();
            Thread.ofVirtual()
                    .start(() -> thrown(() -> {
                        LockSupport.parkNanos(Integer.parseInt(id) * 10_000L);
                        write(response, id);
                        response.getOutputStream().close();
                        async.complete();
                    }));
        });
        RawClient client = connect();

        for (int i = 0; i < 200; i++) {
            Answer answer = client.request("GET /?" + i).answer();
            assertThat(answer.status() == 200 ? answer.text() : answer.header("Content-Type"))
                    .isIn(Integer.toString(i), "application/problem+json");
        }
    }

    @Test
    void aRequestThatWasSuppliedInAForwardKeepsItsPaths() throws Exception {
        on("/a", (request, response) -> {
            request.getRequestDispatcher("/b?p=2").forward(request, response);
            waiting.add(request.getAsyncContext());
        });
        on("/b", (request, response) -> request.startAsync(request, response));
        RawClient client = connect().request("GET /a?p=1");
        AsyncContext async = next(waiting);

        write(async.getResponse(), DispatchTest.view((HttpServletRequest) async.getRequest(), "forward"));
        async.complete();

        assertThat(client.answer().text()).isEqualTo("REQUEST /b /b null p=2 [2, 1] [/a, , /a, null, p=1]");
    }

    @Test
    void headEndsAnEventStreamThatWouldNeverEnd() throws Exception {
        on("/", (request, response) -> {
            suspend(request).setTimeout(0);
            response.setContentType("text/event-stream");
            response.flushBuffer();
        });
        show("/next", _ -> "next");
        RawClient client = connect();

        assertThat(client.request("HEAD /").head().status()).isEqualTo(200);
        assertThat(client.request("GET /next").answer().text()).isEqualTo("next");
        awaitEvents("error ClientAbortException", "complete");
    }
}
