package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Router;
import dev.treadle.server.Server;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class MappingTest extends ContainerFixture {
    private static String paths(HttpServletRequest request) {
        HttpServletMapping mapping = request.getHttpServletMapping();
        return words(
                mapping.getMappingMatch(),
                mapping.getPattern(),
                "[" + request.getServletPath() + "]",
                request.getPathInfo(),
                "[" + mapping.getMatchValue() + "]");
    }

    @Test
    void anExactPathWinsThenTheLongestPrefixThenAnExtensionThenTheDefault() throws Exception {
        List.of("/shop/*", "/shop/toys/*", "/shop/toys/top", "*.page", "/")
                .forEach(pattern -> show(pattern, MappingTest::paths));
        app.initializer((_, context) -> context.addServlet(
                        "root", servlet((request, response) -> write(response, paths(request))))
                .addMapping(""));

        Map.of(
                        "/shop/toys/top", "EXACT /shop/toys/top [/shop/toys/top] null [shop/toys/top]",
                        "/shop/toys/top/", "PATH /shop/toys/* [/shop/toys] /top/ [top/]",
                        "/shop/toys", "PATH /shop/toys/* [/shop/toys] null []",
                        "/shop/toysmith/a.page", "PATH /shop/* [/shop] /toysmith/a.page [toysmith/a.page]",
                        "/shop/", "PATH /shop/* [/shop] / []",
                        "/docs/a.b.page", "EXTENSION *.page [/docs/a.b.page] null [docs/a.b]",
                        "/a.page/more", "DEFAULT / [/a.page/more] null []",
                        "/SHOP/toys", "DEFAULT / [/SHOP/toys] null []",
                        "/", "CONTEXT_ROOT  [] / []")
                .forEach((path, seen) -> assertThat(textAt(path)).as(path).isEqualTo(seen));
    }

    private String textAt(String path) {
        try {
            RawClient.Answer answer = get(path);
            return answer.status() == 200 ? answer.text() : Integer.toString(answer.status());
        } catch (Exception e) {
            throw new AssertionError(path, e);
        }
    }

    @Test
    void aPathIsMappedByItsCanonicalForm() {
        show("/*", HttpServletRequest::getPathInfo);

        """
        /x/y;jsessionid=1 /x/y
        /x/y/;a=1 /x/y/
        /x;a/y;b /x/y
        /x;a/y;b/;c /x/y/
        /x%25/y /x%/y
        /x%252Fy /x%2Fy
        /x%3By /x;y
        /x%3Fy%23z /x?y#z
        /x+y /x+y
        /%78/caf%C3%A9 /x/café
        /x/./y /x/y
        /x/././y/. /x/y
        /x/y/./ /x/y/
        /x/.y /x/.y
        /x/..y/... /x/..y/...
        /x/../y /y
        /x/y/.. /x
        /x/y/../ /x/
        /x/.. /
        /x//y /x/y
        //x//y// /x/y/
        /x//../y /y
        /x/y//.. /x
        // /
        /. /
        /./ /
        /;a /
        /x?y/../z /x
        """.lines()
                .map(line -> line.split(" ", 2))
                .forEach(pair -> assertThat(textAt(pair[0])).as(pair[0]).isEqualTo(pair[1]));
    }

    @Test
    void aPathThatCouldBeReadInTwoWaysGets400() {
        show("/*", HttpServletRequest::getPathInfo);

        assertThat("""
                /x%2Fy /x%2fy /x;a%2Fb/y /x\\y /x%5Cy /x;a\\b/y /x;%5c/y /x%00y /x%0Ay /x%7Fy /x;%00/y /x/%2e/y /x/%2E%2e/y /x/.%2e/y /x/.;/y /x/..;/y \
                /x/..;a /x/.; /x/;a/y /;/x /.. /../x /x/../.. /x//../../y /x% /x%4 /x%zz /x;%zz/y /x%FF /x%E2%82 /x#y /x;a#y\
                """.split(" ", -1))
                .allSatisfy(path -> assertThat(textAt(path)).as(path).isEqualTo("400"));
    }

    @Test
    void theUriAndTheContextPathKeepTheClientsSpelling() throws Exception {
        app.contextPath("/my app");
        show(
                "/s/*",
                request -> words(
                        request.getRequestURL(),
                        request.getContextPath(),
                        request.getServletPath(),
                        request.getPathInfo(),
                        request.getQueryString()));

        assertThat(get("/my%20%61pp;v=1/s/a%20b?q=%20").text())
                .isEqualTo("http://example.test/my%20%61pp;v=1/s/a%20b /my%20%61pp;v=1 /s /a b q=%20");
    }

    @Test
    void theContextRootIsRedirectedAndOtherPathsAreNotFound() throws Exception {
        app.contextPath("/shop");
        show("/*", _ -> "in");

        assertThat(get("/shop?a=1").header("Location")).isEqualTo("/shop/?a=1");
        assertThat(get("/shop/").text()).isEqualTo("in");
        assertThat(get("/shopping").status()).isEqualTo(404);
        assertThat(get("/shop/../x").status()).isEqualTo(404);
    }

    @Test
    void theContextRootCanBeServedAsItIs() throws Exception {
        app.contextPath("/shop").redirectContextRoot(false);
        show("/*", MappingTest::paths);

        assertThat(get("/shop").text()).isEqualTo("PATH /* [] null []");
    }

    @Test
    void filtersWithPatternsRunBeforeThoseWithNamesAndEachRunsOnce() throws Exception {
        show("/a/*", _ -> events);
        app.initializer((_, context) -> {
            Function<String, FilterRegistration> add = name -> context.addFilter(name, (request, response, chain) -> {
                events.add(name);
                chain.doFilter(request, response);
            });
            add.apply("named").addMappingForServletNames(null, true, "/a/*");
            add.apply("any").addMappingForServletNames(null, false, "*");
            add.apply("late").addMappingForUrlPatterns(null, true, "/*", "*.x");
            add.apply("early").addMappingForUrlPatterns(null, false, "*.x");
            add.apply("second").addMappingForUrlPatterns(null, false, "/a/b.x");
            add.apply("elsewhere").addMappingForUrlPatterns(null, false, "/b/*", "/", "/a");
            add.apply("forwards").addMappingForUrlPatterns(EnumSet.of(DispatcherType.FORWARD), false, "/*");
        });

        assertThat(get("/a;p/./b.%78").text()).isEqualTo("[early, second, late, any, named]");
    }

    @Test
    void filtersSeeARequestThatNoServletTakes() throws Exception {
        note("all", "/*", EnumSet.of(DispatcherType.REQUEST));

        assertThat(get("/nothing").status()).isEqualTo(404);
        assertThat(events).containsExactly("all REQUEST");
    }

    @Test
    void traceIsRefusedAndOptionsForTheWholeServerIsAnswered() throws Exception {
        show("/*", _ -> "in");

        assertThat(connect().request("TRACE /").answer().status()).isEqualTo(405);
        assertThat(connect().request("OPTIONS *").answer().header("Allow")).contains("GET");
    }

    @Test
    void aContainerWorksAsARouteBehindTreadlesFilters() throws Exception {
        app.contextPath("/old");
        show("/*", HttpServletRequest::getPathInfo);
        Router router = Router.builder()
                .filter((request, next) -> next.handle(request).withHeader("X-Outer", "1"))
                .get("/old/*", container())
                .build();
        Server server = closing(serving.handler(router).start());

        RawClient.Answer answer =
                closing(new RawClient(server.port())).request("GET /old/a").answer();

        assertThat(words(answer.summary(), answer.header("X-Outer"))).isEqualTo("200 /a 1");
    }
}
