package example.demo;

import static dev.treadle.json.Json.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.EventSource;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.testing.InMemoryServer;
import dev.treadle.testing.ServerExtension;
import dev.treadle.testing.ShouldNotPin;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The demo behind a real server, with a socket and without. */
@ShouldNotPin
class ServedDemoTest {
    @AutoClose
    static final Demo demo = new Demo(new Warehouse(2, 10, Duration.ofMillis(1)));

    @RegisterExtension
    static final ServerExtension server = ServerExtension.of(demo.routes(), demo::configure);

    @AutoClose
    static final InMemoryServer inMemory = InMemoryServer.start(Basics.routes());

    @Test
    void sleepsOnAVirtualThread() throws IOException {
        try (InputStream in =
                server.uri("/sleep/1").toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            assertThat(new String(in.readAllBytes(), UTF_8)).startsWith("Slept 1 ms on VirtualThread");
        }
    }

    @Test
    void countsInChunks() throws IOException {
        Response response = inMemory.send(Request.get("/count?to=1"));

        assertThat(response.header("Transfer-Encoding")).contains("chunked");
        assertThat(response.body().text()).isEqualTo("1\n");
    }

    @Test
    void looksUpMoreItemsThanItsLimitTakesAtOnceAndKeepsTheirOrder() throws IOException {
        Response response = server.client().send(Request.get("/stock?item=tea&item=milk&item=sugar"));

        assertThat(response.body().text()).isEqualTo("tea: 3\nmilk: 4\nsugar: 5\n");
    }

    @Test
    void servesEverythingThatItsPageLinksTo() throws IOException {
        String page = server.client().send(Request.get("/")).body().text();
        List<String> links = Pattern.compile("(?:href|src)=\"/?([^\":]*)\"")
                .matcher(page)
                .results()
                .map(link -> "/" + link.group(1).replace("&amp;", "&"))
                .distinct()
                .toList();

        assertThat(links).contains("/greeting?name=you", "/feed", "/grpc", "/observe", "/page.js");
        for (String link : links) {
            try (Response reply = server.client().open(Request.get(link))) {
                assertThat(reply.status()).as(link).isSameAs(Status.OK);
            }
        }
    }

    @Test
    void callsItselfInGrpcOnTheSamePort() throws IOException {
        assertThat(server.client().send(Request.get("/grpc")).body().text())
                .isEqualTo("{\"method\":\"grpc.health.v1.Health/Check\",\"status\":\"SERVING\"}");
    }

    @Test
    void feedsTheLimitsCountsAgainAndAgain() throws IOException {
        try (EventSource feed = server.client().events(Request.get("/feed"))) {
            assertThat(List.of(feed.next().data(), feed.next().data()))
                    .containsOnly("{\"running\":0,\"concurrency\":2,\"waiting\":0,\"queue\":10,\"refused\":0}");
        }
    }

    @Test
    void passesAChatLineToEveryMemberAsItWasTyped() throws Exception {
        String text = "<img src=x> \"café\" \\ &amp;";
        try (WebSocket ada = server.client().webSocket("/chat")) {
            String name = next(ada).text().replace(" has joined.", "");
            try (WebSocket bob = server.client().webSocket("/chat")) {
                assertThat(next(bob)).isEqualTo(next(ada));

                ada.send(text);

                assertThat(List.of(next(ada), next(bob))).containsOnly(new Chat.Line(name, text));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"true, 2049, 1009", "false, 1, 1003"})
    void dropsAMemberWhoSendsTooMuchOrNoText(boolean isText, int length, int code) throws Exception {
        try (WebSocket member = server.client().webSocket("/chat")) {
            member.send(isText ? Message.of("a".repeat(length)) : Message.of(new byte[length]));
            member.awaitClose();

            assertThat(member.closeStatus().orElseThrow().code()).isEqualTo(code);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /load?requests=1, localhost:1,  http://localhost:1,  200",
        "POST, /load?requests=1, localhost:1,  http://shop.example, 403",
        "POST, /load?requests=1, shop.example, http://shop.example, 403",
        "GET,  /observe/live,    shop.example, http://shop.example, 403",
    })
    void keepsOtherSitesFromTheLoadAndTheLivePage(String method, String target, String host, String origin, int status)
            throws Exception {
        Request request = Request.of(method, target).withHeader("Host", host).withHeader("Origin", origin);

        assertThat(demo.routes().handle(request).status()).isSameAs(Status.of(status));
    }

    private static Chat.Line next(WebSocket member) throws Exception {
        return JSON.mapper().readValue(member.receive().text(), Chat.Line.class);
    }
}
