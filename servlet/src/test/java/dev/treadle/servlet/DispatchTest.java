package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.FileNotFoundException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DispatchTest extends ContainerFixture {
    /** The paths, the values of {@code p}, and one family of the attributes that describe a dispatch. */
    static String view(HttpServletRequest request, String family) {
        return words(
                request.getDispatcherType(),
                request.getRequestURI(),
                request.getServletPath(),
                request.getPathInfo(),
                request.getQueryString(),
                Arrays.toString(request.getParameterValues("p")),
                Stream.of("request_uri", "context_path", "servlet_path", "path_info", "query_string")
                        .map(name -> request.getAttribute("jakarta.servlet." + family + "." + name))
                        .toList());
    }

    private void forward(String pattern, String to) {
        on(pattern, (request, response) -> request.getRequestDispatcher(to).forward(request, response));
    }

    @Test
    void aForwardShowsTheNewPathAndNamesTheFirstRequest() throws Exception {
        app.contextPath("/app");
        on("/a/*", (request, response) -> {
            write(response, "dropped");
            request.getRequestDispatcher("/b?p=2").forward(request, response);
            write(response, "ignored");
            events.add(words(response.isCommitted(), view(request, "forward")));
        });
        forward("/b", "c/x%20y?p=3");
        show(
                "/c/*",
                request -> view(request, "forward") + " "
                        + request.getHttpServletMapping().getPattern());

        assertThat(get("/app/a/z?p=1").text())
                .isEqualTo("FORWARD /app/c/x%20y /c /x y p=3 [3, 2, 1] [/app/a/z, /app, /a, /z, p=1] /c/*");
        awaitEvents("true REQUEST /app/a/z /a /z p=1 [1] [null, null, null, null, null]");
    }

    @Test
    void aPathOrQueryThatIsNotEscapedIsTakenAsItIs() throws Exception {
        forward("/a", "/b/./é x?p=ü 1");
        show("/b/*", request -> words(request.getPathInfo(), request.getParameter("p")));

        assertThat(get("/a").summary()).isEqualTo("200 /é x ü 1");
    }

    @Test
    void anIncludeKeepsThePathsAndCannotChangeTheHead() throws Exception {
        on("/page", (request, response) -> {
            response.getWriter().print("<");
            request.getRequestDispatcher("/part/x?p=2").include(request, response);
            response.getWriter().print(">" + request.getParameter("p"));
            response.setHeader("X-Page", "1");
        });
        on("/part/*", (request, response) -> {
            response.setStatus(500);
            response.setHeader("X-Part", "1");
            response.setContentLength(1);
            response.sendError(404);
            response.sendRedirect("/");
            response.reset();
            request.getSession();
            response.getWriter().append(view(request, "include")).close();
        });

        Answer answer = get("/page?p=1");

        assertThat(answer.summary())
                .isEqualTo("200 <INCLUDE /page /page null p=1 [2, 1] [/part/x, , /part, /x, p=2]>1");
        assertThat(words(answer.header("X-Page"), answer.header("X-Part"))).isEqualTo("1 null");
        assertThat(answer.header("Set-Cookie")).startsWith("JSESSIONID=");
    }

    @Test
    void aRelativePathInAnIncludeStartsFromWhatIsIncludedAndAForwardThereHidesTheInclude() throws Exception {
        on(
                "/page",
                (request, response) -> request.getRequestDispatcher("/parts/a").include(request, response));
        forward("/parts/a", "b");
        show("/parts/b", request -> view(request, "include"));

        assertThat(get("/page").text())
                .isEqualTo("FORWARD /parts/b /parts/b null null null [null, null, null, null, null]");
    }

    @Test
    void aDispatchByNameChangesNoPathAndPassesOnlyFiltersByName() throws Exception {
        note("path", "/*", EnumSet.of(DispatcherType.FORWARD));
        on(
                "/a",
                (request, response) ->
                        request.getServletContext().getNamedDispatcher("/b").forward(request, response));
        show("/b", request -> view(request, "forward"));

        assertThat(get("/a").text()).isEqualTo("FORWARD /a /a null null null [null, null, null, null, null]");
        assertThat(events).isEmpty();
    }

    @Test
    void thereIsNoDispatcherForWhatIsOutside() throws Exception {
        show(
                "/a",
                request -> words(
                        request.getRequestDispatcher("../../x"),
                        request.getServletContext().getNamedDispatcher("none"),
                        thrown(() -> request.getServletContext().getRequestDispatcher("relative"))));

        assertThat(get("/a").text()).isEqualTo("null null IllegalArgumentException");
    }

    @Test
    void eachKindOfDispatchPassesItsOwnFilters() throws Exception {
        app.errorPage("/error");
        EnumSet.allOf(DispatcherType.class).forEach(type -> note("for " + type, "/*", EnumSet.of(type)));
        on("/a", (request, _) -> request.startAsync().dispatch("/b"));
        forward("/b", "/c");
        on("/c", (request, response) -> {
            request.getRequestDispatcher("/error").include(request, response);
            response.sendError(409);
        });
        show("/error", _ -> "page");

        assertThat(get("/a").summary()).isEqualTo("409 page");
        awaitEvents(
                "for REQUEST REQUEST",
                "for ASYNC ASYNC",
                "for FORWARD FORWARD",
                "for INCLUDE INCLUDE",
                "for ERROR ERROR");
    }

    @Test
    void wrappersReachTheTargetAndSeeTheNewPath() throws Exception {
        app.filter(
                "/*",
                (request, response, chain) -> chain.doFilter(
                        new HttpServletRequestWrapper((HttpServletRequest) request) {
                            @Override
                            public String getRemoteUser() {
                                return "ann";
                            }
                        },
                        new HttpServletResponseWrapper((HttpServletResponse) response)));
        forward("/a", "/b");
        on(
                "/b",
                (request, response) ->
                        response.getWriter().print(words(request.getRemoteUser(), request.getRequestURL())));

        assertThat(get("/a").text()).isEqualTo("ann http://example.test/b");
    }

    @Test
    void aFailureOfTheTargetReachesTheCallerWithTheRequestAsItWas() throws Exception {
        on(
                "/a",
                (request, response) -> write(
                        response,
                        words(
                                thrown(() -> request.getRequestDispatcher("/b").forward(request, response)),
                                request.getRequestURI())));
        on("/b", (_, _) -> {
            throw new FileNotFoundException();
        });

        assertThat(get("/a").text()).isEqualTo("FileNotFoundException /a");
    }
}
