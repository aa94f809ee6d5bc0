package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which route answers a request. */
class RouterTest {
    private static final List<String> PATTERNS = List.of(
            "/", "/*", "/a", "/a/", "/a/b", "/a/{x}", "/a/{x}/c", "/a/b/d", "/{x}/b/e", "/f/*", "/{x}/g", "/café au");

    private static Handler says(String text) {
        return _ -> Response.text(text);
    }

    private static Response route(Request request) {
        return Response.text(request.route().orElseThrow());
    }

    /** The text of a 200, or else the status code and any {@code Allow}. */
    private static String call(Handler app, String method, String target) throws Exception {
        Response response = app.handle(Request.of(method, target));
        return response.status() == Status.OK
                ? response.body().text()
                : response.status().code()
                        + response.header("Allow").map(allow -> " " + allow).orElse("");
    }

    @ParameterizedTest
    @CsvSource({
        "/,              /",
        "/a?x=/b,        /a",
        "/a/,            /a/",
        "/a/b,           /a/b",
        "/a/z,           /a/{x}",
        "/a/b/c,         /a/{x}/c",
        "/a/b/d,         /a/b/d",
        "/a/b/e,         /{x}/b/e",
        "/a/g,           /a/{x}",
        "/f/g,           /f/*",
        "/z/g,           /{x}/g",
        "//g,            /*",
        "/a//c,          /*",
        "/a/b/,          /*",
        "/A,             /*",
        "/a%2Fb,         /*",
        "/z/../%61/./b,  /a/b",
        "/caf%C3%A9%20au, /café au",
    })
    void theMostSpecificRouteWinsInAnyOrder(String target, String pattern) throws Exception {
        for (List<String> order : List.of(PATTERNS, PATTERNS.reversed())) {
            Router.Builder builder = Router.builder();
            order.forEach(each -> builder.get(each, RouterTest::route));
            assertThat(call(builder.build(), "GET", target)).isEqualTo(pattern);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/greet/{name},  name, /gree%74/a%20b,  a b",
        "/greet/{name},  name, /greet/a+b,      a+b",
        "/greet/{name},  name, /greet/100%2525, 100%25",
        "/greet/{name},  name, /greet/a%2Fb,    a/b",
        "/greet/{name},  name, /greet/%252F,    %2F",
        "/{a}/b/{b},     b,    /x%2Fy/b/é?q,    é",
        "/s/{rest...},   rest, /s/a/b%20c/,     a/b c/",
        "/s/{rest...},   rest, /s/,             ''",
        "/s/{rest...},   rest, /s,              ''",
        "/{a}/*,         *,    /x/y/z,          y/z",
    })
    void decodesAParameterExactlyOnce(String pattern, String name, String target, String value) throws Exception {
        Router app = Router.builder()
                .get(pattern, request -> Response.text(request.pathParam(name)))
                .build();
        assertThat(call(app, "GET", target)).isEqualTo(value);
    }

    @ParameterizedTest
    @CsvSource({"/a, /a, /a", "/u/{id}, /u/{name}, /u/x", "/s/*, /s/{rest...}, /s/x"})
    void aClashFailsTheBuildAndNamesBothRoutes(String first, String second, String path) {
        Router.Builder builder = Router.builder().get(first, says("1")).get(second, says("2"));
        assertThatIllegalArgumentException()
                .isThrownBy(builder::build)
                .withMessageContainingAll("GET " + first + " and GET " + second, "both match " + path);
    }

    @Test
    void routesClashAcrossMounts() {
        Router inner = Router.builder().get("/{b}", says("2")).build();
        assertThatIllegalArgumentException()
                .isThrownBy(Router.builder().get("/api/{a}", says("1")).mount("/api", inner)::build)
                .withMessageContainingAll("GET /api/{a}", "GET /api/{b}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "a",
                "/{}",
                "/{a",
                "/a}",
                "/{a}.json",
                "/{a:[0-9]}",
                "/:id",
                "/a*",
                "/**",
                "/*/a",
                "/{a...}/",
                "/{...}",
                "/{a}/{a}",
                "/a?b",
                "/a%20b",
                "/a/.."
            })
    void refusesAMalformedPattern(String pattern) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Router.builder().get(pattern, says("")).build())
                .withMessageStartingWith("route pattern '" + pattern + "' ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET      | /item/1   | get
            HEAD     | /item/1   | get
            PUT      | /item/1   | put
            PATCH    | /item/1   | patch
            DELETE   | /item/1   | delete
            POST     | /item/new | post
            GET      | /item/new | get
            POST     | /item/1   | 405 DELETE, GET, HEAD, OPTIONS, PATCH, PUT
            get      | /item/1   | 405 DELETE, GET, HEAD, OPTIONS, PATCH, PUT
            OPTIONS  | /item/new | 204 DELETE, GET, HEAD, OPTIONS, PATCH, POST, PUT
            HEAD     | /own      | head
            OPTIONS  | /own      | options
            HEAD     | /dav      | 405 OPTIONS, PROPFIND
            HEAD     | /any      | get
            OPTIONS  | /any      | any
            BREW     | /any      | any
            OPTIONS  | /none     | 404
            GET      | /item/    | 404
            OPTIONS  | *         | 204
            """)
    void choosesByMethodAndAnswersHeadOptionsAnd405Itself(String method, String target, String reply) throws Exception {
        Router app = Router.builder()
                .get("/item/{id}", says("get"))
                .put("/item/{key}", says("put"))
                .patch("/item/{id}", says("patch"))
                .delete("/item/{id}", says("delete"))
                .post("/item/new", says("post"))
                .get("/own", says("get"))
                .route("HEAD", "/own", says("head"))
                .route("OPTIONS", "/own", says("options"))
                .route("PROPFIND", "/dav", says("dav"))
                .any("/any", says("any"))
                .get("/any", says("get"))
                .build();
        assertThat(call(app, method, target)).isEqualTo(reply);
    }

    @Test
    void itsOwnErrorsAreProblemDocuments() throws Exception {
        Router app = Router.builder().post("/a", says("")).build();
        assertThat(app.handle(Request.get("/a")).body().text()).contains("\"status\":405", "OPTIONS, POST");
        assertThat(app.handle(Request.get("/<b>?secret")).body().text())
                .contains("\"status\":404")
                .doesNotContain("<", "secret");
    }

    @ParameterizedTest
    @CsvSource({
        "/api,             index",
        "/api/,            index",
        "/api/t/7/users/8, 7 8 /api/t/7/users/8",
        "/users/8,         404",
        "/apix,            404",
        "/bare,            bare",
        "/bare/,           404",
        "/v1/ping,         /v1/ping",
        "/ping,            /ping",
    })
    void groupsAndMountsAddTheirPrefixes(String target, String reply) throws Exception {
        Router users = Router.builder()
                .get(
                        "/users/{id}",
                        r -> Response.text(r.pathParam("tenant") + " " + r.pathParam("id") + " " + r.path()))
                .build();
        Router ping = Router.builder().get("/ping", RouterTest::route).build();
        Router app = Router.builder()
                .group("/api/", api -> api.get("/", says("index")).mount("/t/{tenant}", users))
                .group("/bare", bare -> bare.get("", says("bare")))
                .mount("/v1", ping)
                .mount(ping)
                .build();
        assertThat(call(app, "GET", target)).isEqualTo(reply);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET  | /api/a   | a
            POST | /api/a   | 405 GET, HEAD, OPTIONS
            POST | /api/b/c | api fallback
            GET  | /api     | api fallback
            GET  | /api/z   | z
            GET  | /apix    | fallback
            GET  | /        | fallback
            """)
    void theNearestFallbackAnswersOnlyPathsWithNoRoute(String method, String target, String reply) throws Exception {
        Router app = Router.builder()
                .fallback(says("fallback"))
                .get("/{x}/z", says("z"))
                .group("/api", api -> api.get("/a", says("a")).fallback(says("api fallback")))
                .build();
        assertThat(call(app, method, target)).isEqualTo(reply);
    }

    @Test
    void aBuiltRouterIgnoresLaterChangesToItsBuilder() throws Exception {
        Router.Builder builder = Router.builder().get("/a", says("a"));
        Router first = builder.build();
        builder.get("/b", says("b")).filter((_, _) -> Response.of(Status.FORBIDDEN));

        Router mounted = Router.builder().mount(first).build();

        assertThat(call(mounted, "GET", "/a")).isEqualTo("a");
        assertThat(call(mounted, "GET", "/b")).isEqualTo("404");
    }

    @Test
    void findsEachOfTenThousandRoutes() throws Exception {
        Router.Builder builder = Router.builder();
        for (int i = 0; i < 10_000; i++) {
            builder.get("/r" + i + "/{id}", says("route " + i));
        }
        Router app = builder.build();
        for (int i = 0; i < 10_000; i++) {
            assertThat(call(app, "GET", "/r" + i + "/x")).isEqualTo("route " + i);
        }
        assertThat(call(app, "GET", "/r10000/x")).isEqualTo("404");
    }

    @Test
    void aPathOfThousandsOfSegmentsDoesNotOverflowTheStack() throws Exception {
        Router app = Router.builder().get("/{a}/*", RouterTest::route).build();
        assertThat(call(app, "GET", "/a".repeat(16_000))).isEqualTo("/{a}/*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/s//etc/passwd", "/s/%2Fetc%2Fpasswd", "/one/%2Fetc%2Fpasswd", "/one/%5Cshare"})
    void aParameterThatWouldBeAnAbsolutePathIsRefused(String target) throws Exception {
        Handler echo = request -> Response.text(request.pathParam("name"));
        Response response = Router.builder()
                .get("/s/{name...}", echo)
                .get("/one/{name}", echo)
                .build()
                .handle(Request.get(target));
        assertThat(response.status()).isEqualTo(Status.BAD_REQUEST);
        assertThat(response.body().text()).contains("path parameter 'name' starts with a slash");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/files/a/private%2Fkey", "/files/a//private/key", "/files/a%5Cprivate/key"})
    void aWildcardCannotSpellWhatAMoreSpecificRouteGuards(String target) throws Exception {
        Router router = Router.builder()
                .get("/files/*", request -> Response.text(request.pathParam("*")))
                .get("/files/a/private/*", _ -> Response.of(Status.FORBIDDEN))
                .build();
        assertThat(router.handle(Request.get(target)).status()).isEqualTo(Status.BAD_REQUEST);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/billing", "/billing/"})
    void bothSpellingsOfAGroupsIndexAreOneRoute(String target) throws Exception {
        Router router = Router.builder()
                .group(
                        "/billing",
                        group -> group.get(
                                "/", request -> Response.text(request.route().orElseThrow())))
                .build();
        assertThat(router.handle(Request.get(target)).body().text()).isEqualTo("/billing");
    }

    @Test
    void aStandardMethodInTheWrongCaseIsRefused() {
        assertThatThrownBy(() -> Router.builder().route("get", "/", _ -> Response.text("")))
                .hasMessage("method 'get' would never match; write GET");
    }
}
