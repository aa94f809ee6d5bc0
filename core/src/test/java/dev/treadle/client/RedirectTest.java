package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedirectTest {
    @RegisterExtension
    final CallRig rig = new CallRig();

    private final List<Request> arrived = new CopyOnWriteArrayList<>();

    /** Redirects its first request, and describes the others. */
    private Handler redirecting(int status, String location) {
        AtomicBoolean first = new AtomicBoolean(true);
        return request -> first.getAndSet(false)
                ? Response.text("moved").withStatus(Status.of(status)).withHeader("Location", location)
                : describe(request);
    }

    private Response describe(Request request) throws IOException {
        arrived.add(request);
        return Response.text(
                request.method() + " " + request.header("Content-Type").orElse("-") + " "
                        + request.body().text());
    }

    @ParameterizedTest
    @CsvSource({
        "301, POST, 'GET - '", "302, POST, 'GET - '", "303, POST, 'GET - '", "303, PUT, 'GET - '",
        "301, PUT, PUT a/b text", "302, DELETE, DELETE a/b text", "307, POST, POST a/b text",
                "308, POST, POST a/b text",
        "300, POST, moved", "305, POST, moved"
    })
    void theStatusDecidesTheMethodAndTheBody(int status, String method, String outcome) throws Exception {
        Request request = Request.of(method, "/").withBody(Body.of("text")).withHeader("Content-Type", "a/b");

        assertThat(rig.client(rig.serve(redirecting(status, "/next")))
                        .send(request)
                        .body()
                        .text())
                .isEqualTo(outcome);
    }

    @Test
    void aHeadStaysAHead() throws Exception {
        rig.client(rig.serve(redirecting(303, "/next"))).send(Request.head("/"));

        assertThat(arrived).map(Request::method).containsExactly("HEAD");
    }

    @Test
    void aLocationIsResolvedAsRfc3986Says() throws Exception {
        AtomicReference<String> location = new AtomicReference<>();
        String uri = rig.serve(request -> {
            String next = location.getAndSet(null);
            return next == null
                    ? Response.text(request.target())
                    : Response.of(Status.FOUND).withHeader("Location", next);
        });
        Client client = rig.client(uri + "/b");
        Headers cases = Headers.of(
                "1",
                "g /b/c/g",
                "2",
                "./g/ /b/c/g/",
                "3",
                "/g /g",
                "4",
                "?y /b/c/d?y",
                "5",
                "g?y/../x#s /b/c/g?y/../x",
                "6",
                "#s /b/c/d?q",
                "7",
                ".. /b/",
                "8",
                "../../g /g",
                "9",
                "../../../../g?../.. /g?../..",
                "10",
                "/../g /g",
                "11",
                "/../.. /",
                "12",
                "[a]|%20 /b/c/[a]|%20",
                "13",
                "\u00c3\u00a9 /b/c/%C3%A9",
                "14",
                uri.substring("http:".length()) + "/g /g",
                "15",
                uri.replace("http", "HTTP") + "?y /?y");

        for (List<String> each : cases.toMap().values()) {
            String[] pair = each.getFirst().split(" ", 2);
            location.set(pair[0]);

            assertThat(client.send(Request.get("/c/d?q")).body().text())
                    .as(pair[0])
                    .isEqualTo(pair[1]);
        }
    }

    @Test
    void credentialsUnderAnyNameStayWithTheirOrigin() throws Exception {
        Request request = Request.get("/")
                .withHeaders(Headers.of("Authorization", "a", "Cookie", "b=c", "Accept", "d/e", "Host", "first.test"));
        String other = rig.serve(this::describe);

        for (String location : List.of("/next", other)) {
            rig.client(rig.serve(redirecting(307, location)), builder -> builder.header("X-Api-Key", "f"))
                    .send(request);
        }

        assertThat(arrived.getFirst().headers().toMap()).containsKeys("authorization", "cookie", "x-api-key");
        assertThat(arrived.getLast().headers().toMap())
                .containsOnlyKeys("host", "accept", "accept-encoding", "user-agent");
        assertThat(arrived.getLast().header("Host")).hasValue(other.substring("http://".length()));
    }

    @Test
    void aRedirectThatCannotBeFollowedIsTheReply() throws Exception {
        String plain = rig.serve(this::describe);
        String secure =
                rig.serve(Server.builder().tls(CallRig.LEAF.tls().build()).handler(redirecting(302, plain)));
        Request streamed = Request.post("/", Body.streaming(out -> out.write('a')));
        Request get = Request.get("/");

        assertThat(List.of(
                        rig.client(secure).send(get),
                        rig.client(rig.serve(redirecting(307, "/next"))).send(streamed),
                        rig.client(rig.serve(redirecting(302, "mailto:a@b.test")))
                                .send(get),
                        rig.client(rig.serve(_ -> Response.of(Status.FOUND))).send(get),
                        rig.client(rig.serve(redirecting(302, "/next")), builder -> builder.maxRedirects(0))
                                .send(get)))
                .allMatch(reply -> reply.status().isRedirection());
        assertThat(arrived).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://user:password@OWN/", "http://127.0.0.1:99999/", "http:///a"})
    void aLocationThatIsNoUsableUriIsMalformed(String location) throws Exception {
        Client client = rig.client(rig.serve(request -> Response.redirect(
                Status.FOUND, location.replace("OWN", request.header("Host").orElseThrow()))));

        assertThat(failure(Kind.MALFORMED, () -> client.send(Request.get("/")))).hasMessageNotContaining("password");
    }

    @Test
    void aLoopEndsAtTheLimitOnOnePermitAndOneConnection() throws Exception {
        CannedServer server = rig.always("HTTP/1.1 302 Found|Location: /|Content-Length: 5||moved");
        Client client = rig.client(
                server.uri,
                builder -> builder.maxRedirects(3).maxCallsPerHost(1).maxQueuedCalls(0));

        ClientException loop = failure(Kind.UNEXPECTED, () -> client.send(Request.get("/")));

        assertThat(loop).hasMessageContaining("3 redirects (maxRedirects)");
        assertThat(loop.response().map(Response::status)).hasValue(Status.FOUND);
        assertThat(server.requests).hasSize(4);
        assertThat(server.accepted).hasValue(1);
    }

    @Test
    void aPostWhoseRedirectLeadsNowhereHasStillBeenProcessed() throws Exception {
        CannedServer refusing = rig.always("");
        CannedServer server = rig.always("HTTP/1.1 303 See Other|Location: " + refusing.uri + "|Content-Length: 0||");
        Client client =
                rig.client(server.uri, builder -> builder.allowedAddresses(to -> to.getPort() == server.port()));

        ClientException failed = failure(Kind.FORBIDDEN, () -> client.send(Request.post("/", Body.empty())));

        assertThat(failed.isUnprocessed()).isFalse();
        assertThat(failed.origin()).isEqualTo(refusing.uri);
    }
}
