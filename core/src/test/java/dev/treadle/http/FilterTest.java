package dev.treadle.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterTest {
    private static final Attribute<String> USER = Attribute.named("user");
    private static final ScopedValue<String> SCOPE = ScopedValue.newInstance();

    private final List<String> events = new ArrayList<>();

    private Filter noting(String name) {
        return (request, next) -> {
            events.add(name + ">");
            Response response = next.handle(request);
            events.add("<" + name + ":" + response.status().code());
            return response;
        };
    }

    private static Filter scoping(String name) {
        return (request, next) -> next.handle(request)
                .aroundBody(body ->
                        ScopedValue.where(SCOPE, SCOPE.orElse("") + name).call(body::call));
    }

    private static Response ok(Request request) {
        return Response.text(request.path());
    }

    @ParameterizedTest
    @CsvSource({
        "GET,     /plain,    a> b> <b:200 <a:200",
        "GET,     /g/x,      a> b> g> <g:200 <b:200 <a:200",
        "GET,     /z/../%67/x, a> b> g> <g:200 <b:200 <a:200",
        "GET,     /g/m/x,    a> b> g> m> <m:200 <g:200 <b:200 <a:200",
        "GET,     /g/throws, a> b> g> <g:409 <b:409 <a:409",
        "GET,     /none,     a> b> <b:404 <a:404",
        "PUT,     /g/x,      a> b> g> <g:405 <b:405 <a:405",
        "OPTIONS, /g/m/x,    a> b> g> m> <m:204 <g:204 <b:204 <a:204",
        "OPTIONS, /g/shared, a> b> <b:204 <a:204",
        "OPTIONS, *,         a> b> <b:204 <a:204",
    })
    void theFirstFilterIsOutermostAndSeesEveryReply(String method, String target, String order) throws Exception {
        Router mounted =
                Router.builder().filter(noting("m")).get("/x", FilterTest::ok).build();
        Router app = Router.builder()
                .filter(noting("a"))
                .get("/plain", FilterTest::ok)
                .post("/g/shared", FilterTest::ok)
                .group(
                        "/g",
                        group -> group.get("/x", FilterTest::ok)
                                .get("/shared", FilterTest::ok)
                                .get("/throws", _ -> {
                                    throw new HttpException(Status.CONFLICT, "no");
                                })
                                .mount("/m", mounted)
                                .filter(noting("g")))
                .filter(noting("b"))
                .build();

        app.handle(Request.of(method, target));

        assertThat(String.join(" ", events)).isEqualTo(order);
    }

    @Test
    void aFilterThatThrowsStopsTheChainAndTheOuterOnesSeeItsReply() throws Exception {
        Router app = Router.builder()
                .filter(noting("outer"))
                .filter((_, _) -> {
                    throw new HttpException(Status.UNAUTHORIZED, "who?");
                })
                .filter(noting("inner"))
                .get("/", FilterTest::ok)
                .build();

        app.handle(Request.get("/"));

        assertThat(events).containsExactly("outer>", "<outer:401");
    }

    @Test
    void aFilterSeesTheRouteAndPassesAttributesOn() throws Exception {
        Router app = Router.builder()
                .filter((request, next) -> next.handle(request.withAttribute(USER, request.pathParam("name")))
                        .withHeader("X-Route", request.route().orElseThrow()))
                .get(
                        "/u/{name}",
                        request -> Response.text(request.attribute(USER).orElseThrow()))
                .build();

        Response response = app.handle(Request.get("/u/ann"));

        assertThat(response.body().text()).isEqualTo("ann");
        assertThat(response.header("X-Route")).contains("/u/{name}");
    }

    @Test
    void aFilterInFrontOfARouterRewritesBeforeMatching() throws Exception {
        Filter rewrite = (request, next) -> next.handle(request.withTarget("/new"));
        Handler app =
                rewrite.around(Router.builder().get("/new", FilterTest::ok).build());
        assertThat(app.handle(Request.get("/old")).body().text()).isEqualTo("/new");
    }

    @Test
    void aStreamedBodyRunsAfterTheFiltersAndInsideTheirWrappers() throws Exception {
        Router app = Router.builder()
                .filter(scoping("outer "))
                .filter(scoping("inner"))
                .filter(noting("f"))
                .get("/", _ -> Response.ok(Body.streaming(_ -> events.add(SCOPE.get()))))
                .build();

        app.handle(Request.get("/")).body().bytes();

        assertThat(events).containsExactly("f>", "<f:200", "outer inner");
    }

    @Test
    void aDeferredReplyGetsTheRoutedRequestTheWrappersAndTheFiltersHeaders() throws Exception {
        Headers own = Headers.of("Set", "own", "Added", "own", "Removed", "own", "Kept", "own");
        Router app = Router.builder()
                .filter(scoping("scoped "))
                .filter((request, next) -> next.handle(request)
                        .withHeader("set", "filter")
                        .withAddedHeader("added", "filter")
                        .withoutHeader("removed"))
                .get(
                        "/{id}",
                        _ -> Response.deferred(exchange -> exchange.start(Status.CREATED, own)
                                .write((SCOPE.get() + exchange.request().pathParam("id")).getBytes(UTF_8))))
                .build();
        RecordingExchange exchange = new RecordingExchange();

        app.handle(Request.get("/7")).respondTo(exchange);

        assertThat(exchange.content.toString(UTF_8)).isEqualTo("scoped 7");
        assertThat(exchange.head.status()).isSameAs(Status.CREATED);
        assertThat(exchange.head.headers())
                .isEqualTo(Headers.of("Set", "filter", "Added", "own", "Added", "filter", "Kept", "own"));
    }

    @Test
    void aWholeReplySentLaterGetsTheFiltersHeadersToo() throws Exception {
        RecordingExchange exchange = new RecordingExchange();

        Response.deferred(pushed -> pushed.send(Response.of(Status.GONE).withHeader("A", "own")))
                .withHeader("B", "filter")
                .respondTo(exchange);

        assertThat(exchange.head.headers()).isEqualTo(Headers.of("A", "own", "B", "filter"));
    }

    private static final class RecordingExchange implements Exchange {
        final ByteArrayOutputStream content = new ByteArrayOutputStream();
        Response head;

        @Override
        public Request request() {
            return Request.get("/unrouted");
        }

        @Override
        public void inform(Status status, Headers headers) {}

        @Override
        public void send(Response response) {
            head = response;
        }

        @Override
        public OutputStream start(Status status, Headers headers) {
            head = Response.of(status).withHeaders(headers);
            return content;
        }

        @Override
        public void end(Headers trailers) {}

        @Override
        public Tunnel upgrade(String protocol, Headers headers) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean hold(long bytes) {
            return true;
        }

        @Override
        public Response errorReply(Throwable failure) {
            return ErrorReplies.replyTo(request(), failure);
        }

        @Override
        public void abort() {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean isStarted() {
            return head != null;
        }
    }
}
