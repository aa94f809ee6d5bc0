package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.FilteredHostException;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.HttpCookieHandling;
import org.springframework.boot.http.client.HttpRedirects;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotWritableException;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** What an application sees of its calls. Each case also runs on the JDK's client, which shows that the two agree. */
@ParameterizedClass
@ValueSource(strings = {"treadle", "jdk"})
class ClientContractTest {
    private final Downstream peer = new Downstream();
    private final ClientHttpRequestFactoryBuilder<?> factories;
    private final RestClient rest;

    ClientContractTest(String client) throws IOException {
        factories = client.equals("jdk")
                ? ClientHttpRequestFactoryBuilder.jdk()
                : new TreadleClientHttpRequestFactoryBuilder();
        rest = rest(HttpClientSettings.defaults());
    }

    private RestClient rest(HttpClientSettings settings) {
        return RestClient.builder()
                .requestFactory(factories.build(settings))
                .baseUrl(peer.uri(""))
                .build();
    }

    private static @Nullable String get(RestClient client, String uri) {
        return client.get().uri(uri).retrieve().body(String.class);
    }

    private RestClient.ResponseSpec post(String uri, Object body) {
        return rest.post().uri(uri).body(body).retrieve();
    }

    private static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    @AfterEach
    void stop() {
        peer.close();
    }

    @Test
    void sendsEveryMethodWithAndWithoutABody() {
        for (String method : List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND")) {
            rest.method(HttpMethod.valueOf(method)).uri("/").retrieve().toBodilessEntity();
            assertThat(peer.last().method()).isEqualTo(method);
            assertThat(peer.last().body()).isEmpty();
        }
        for (String method : List.of("GET", "POST", "PUT", "PATCH", "DELETE")) {
            assertThat(rest.method(HttpMethod.valueOf(method))
                            .uri("/echo")
                            .body("text")
                            .retrieve()
                            .body(String.class))
                    .isEqualTo("text");
        }
    }

    @Test
    void carriesBodiesOfAnySizeWithTheirLength() {
        assertThat(post("/echo", new byte[0]).body(byte[].class)).isNull();
        for (int size : new int[] {1, 70_000, 1 << 20, (1 << 20) + 1}) {
            assertThat(post("/echo", noise(size)).body(byte[].class)).isEqualTo(noise(size));
            assertThat(peer.last().headers().getFirst("Content-Length")).isEqualTo("" + size);
        }
    }

    @Test
    void streamsABodyOfUnknownLength() {
        byte[] bytes = noise(300_000);
        assertThat(post("/echo", new InputStreamResource(new ByteArrayInputStream(bytes)))
                        .body(byte[].class))
                .isEqualTo(bytes);
        assertThat(rest.post()
                        .uri("/echo")
                        .body(out -> out.write(bytes))
                        .retrieve()
                        .body(byte[].class))
                .isEqualTo(bytes);
        assertThat(peer.last().headers().getFirst("Transfer-Encoding")).isEqualTo("chunked");
    }

    @Test
    void writesALargeIteratorOnlyOnce() {
        List<String> rows =
                IntStream.range(0, 1500).mapToObj(row -> row + "x".repeat(1000)).toList();
        rest.post()
                .uri("/")
                .contentType(MediaType.APPLICATION_JSON)
                .body(rows.iterator())
                .retrieve()
                .toBodilessEntity();
        assertThat(peer.last().text().equals("[\"" + String.join("\",\"", rows) + "\"]"))
                .isTrue();
    }

    @Test
    void sendsFormsAndParts() {
        MultiValueMap<String, Object> form = new LinkedMultiValueMap<>();
        form.add("name", "a b");
        rest.post()
                .uri("/")
                .contentType(MediaType.APPLICATION_FORM_URLENCODED)
                .body(form)
                .retrieve()
                .toBodilessEntity();
        assertThat(peer.last().text()).isEqualTo("name=a+b");

        for (int size : new int[] {10, 2 << 20}) {
            form.set("file", new ByteArrayResource("x".repeat(size).getBytes(UTF_8)));
            post("/", form).toBodilessEntity();
            String boundary = MediaType.parseMediaType(
                            Objects.requireNonNull(peer.last().headers().getFirst("Content-Type")))
                    .getParameter("boundary");
            assertThat(peer.last().text())
                    .startsWith("--" + boundary)
                    .contains("\r\n\r\na b\r\n")
                    .endsWith("\r\n\r\n" + "x".repeat(size) + "\r\n--" + boundary + "--\r\n");
        }
    }

    @Test
    void followsRedirectsWithTheBodyWhereTheStatusSaysSo() {
        assertThat(post("/redirect?307", Map.of("a", 1)).body(String.class)).isEqualTo("{\"a\":1}");
        assertThat(post("/redirect?308", noise(500_000)).body(byte[].class)).isEqualTo(noise(500_000));
        post("/redirect?303", "text").toBodilessEntity();
        assertThat(peer.last().method() + peer.last().target() + peer.last().text())
                .isEqualTo("GET/echo");
    }

    @Test
    void returnsARedirectWhenToldNotToFollow() {
        RestClient staying = rest(HttpClientSettings.defaults().withRedirects(HttpRedirects.DONT_FOLLOW));
        assertThat(staying.get()
                        .uri("/redirect?302")
                        .retrieve()
                        .toBodilessEntity()
                        .getHeaders()
                        .getLocation())
                .hasToString("/echo");
    }

    @Test
    void decodesAReplyWhoeverAskedForItsCoding() {
        assertThat(get(rest, "/gzip")).isEqualTo("plain");
        for (String coding : List.of("gzip", "deflate")) {
            ResponseEntity<String> reply = rest.get()
                    .uri("/" + coding)
                    .header("Accept-Encoding", coding)
                    .retrieve()
                    .toEntity(String.class);
            assertThat(reply.getBody()).isEqualTo("plain");
            assertThat(reply.getHeaders().get("Content-Encoding")).isNull();
        }
    }

    @Test
    void runsInterceptors() {
        RestClient signing = rest.mutate()
                .requestInterceptor((request, body, next) -> {
                    request.getHeaders().add("X-Size", "" + body.length);
                    return next.execute(request, body);
                })
                .build();
        assertThat(signing.post()
                        .uri("/redirect?307")
                        .body(noise(2 << 20))
                        .retrieve()
                        .body(byte[].class))
                .isEqualTo(noise(2 << 20));
        assertThat(peer.last().headers().getFirst("X-Size")).isEqualTo("" + (2 << 20));
    }

    @Test
    void leavesOutTheHeadersThatBelongToAnotherConnection() {
        rest.get()
                .uri("/")
                .header("Host", "front.example")
                .header("Expect", "100-continue")
                .header("Content-Length", "9")
                .header("X-Id", "1", "2")
                .retrieve()
                .toBodilessEntity();
        assertThat(peer.last().headers().getFirst("Host")).startsWith("127.0.0.1:");
        assertThat(peer.last().headers().getFirst("Expect")).isNull();
        assertThat(peer.last().headers().get("X-Id")).containsExactly("1", "2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/a%2Fb/c%20d;v=1?q=a+b&r=%26&s=[1]",
                "/a//b/",
                "/100%25",
                "/caf%C3%A9",
                "/a:b@c?mail=a@b",
                "/?q=%E9",
                "/a%5Cb"
            })
    void sendsATargetAsItIsWritten(String target) {
        rest.get().uri(URI.create(peer.uri(target + "#part"))).retrieve().toBodilessEntity();
        assertThat(peer.last().target()).isEqualTo(target);
    }

    @Test
    void ignoresAUserInTheUri() {
        rest.get()
                .uri(URI.create(peer.uri("/caf\u00e9").replace("//", "//ann:secret@")))
                .retrieve()
                .toBodilessEntity();
        assertThat(peer.last().target()).isEqualTo("/caf%C3%A9");
        assertThat(peer.last().headers().getFirst("Authorization")).isNull();
    }

    @Test
    void keepsCookiesOnlyWhenAskedAndOnlyForOneFactory() {
        HttpClientSettings settings = HttpClientSettings.defaults().withCookieHandling(HttpCookieHandling.ENABLE);
        RestClient keeping = rest(settings);
        assertThat(keeping.get()
                        .uri("/cookie")
                        .retrieve()
                        .toBodilessEntity()
                        .getHeaders()
                        .get("set-cookie"))
                .containsExactly("a=1", "b=2");
        get(keeping, "/");
        assertThat(peer.last().headers().getFirst("Cookie")).isEqualTo("a=1; b=2");
        get(rest, "/cookie");
        for (RestClient other : List.of(rest, rest(settings))) {
            get(other, "/");
            assertThat(peer.last().headers().getFirst("Cookie")).isNull();
        }
    }

    @Test
    void reportsAnErrorStatusWithItsBody() {
        assertThatExceptionOfType(HttpClientErrorException.NotFound.class)
                .isThrownBy(() -> post("/status?404", "gone").toBodilessEntity())
                .satisfies(
                        failure -> assertThat(failure.getResponseBodyAsString()).isEqualTo("gone"));
        assertThat(rest.get().uri("/status?204").retrieve().body(Object.class)).isNull();
    }

    @Test
    void reportsAReadTimeout() {
        RestClient hasty = rest(HttpClientSettings.defaults().withReadTimeout(Duration.ofMillis(50)));
        assertThatThrownBy(() -> get(hasty, "/silent"))
                .isInstanceOf(ResourceAccessException.class)
                .hasCauseInstanceOf(HttpTimeoutException.class);
    }

    @Test
    void reportsARefusedConnection() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
            assertThatThrownBy(() -> get(rest, "http://127.0.0.1:" + deaf.getLocalPort()))
                    .isInstanceOf(ResourceAccessException.class)
                    .hasCauseInstanceOf(ConnectException.class);
        }
    }

    @Test
    void callsOnlyTheAddressesThatTheFilterAllows() {
        RestClient guarded =
                rest(HttpClientSettings.defaults().withInetAddressFilter(address -> !address.isLoopbackAddress()));
        assertThatExceptionOfType(FilteredHostException.class)
                .isThrownBy(() -> get(guarded, "/"))
                .satisfies(failure -> assertThat(failure.getHost()).isEqualTo("127.0.0.1"));
        assertThat(peer.seen).isEmpty();
        assertThat(get(rest(HttpClientSettings.defaults().withInetAddressFilter(InetAddress::isLoopbackAddress)), "/"))
                .isEqualTo("ok");
    }

    public static class Unwritable {
        public String getValue() {
            throw new IllegalStateException("no value");
        }
    }

    @Test
    void passesOnWhatABodysWriterThrows() {
        assertThatThrownBy(() -> post("/", new Unwritable()).toBodilessEntity())
                .isInstanceOf(HttpMessageNotWritableException.class);
        assertThatThrownBy(() -> rest.post()
                        .uri("/")
                        .body(_ -> {
                            throw new ArithmeticException();
                        })
                        .retrieve()
                        .toBodilessEntity())
                .isInstanceOf(ArithmeticException.class);
    }

    @Test
    void endsACallWhenItsThreadIsInterrupted() throws Exception {
        FutureTask<Boolean> call = new FutureTask<>(() -> {
            assertThatThrownBy(() -> get(rest, "/silent")).isInstanceOf(ResourceAccessException.class);
            return Thread.interrupted();
        });
        Thread caller = Thread.startVirtualThread(call);
        await().pollInterval(Duration.ofMillis(5)).until(() -> !peer.seen.isEmpty());
        caller.interrupt();
        assertThat(call.get(30, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void reusesAConnectionWhoseReplyWasNotReadToItsEnd() {
        for (int i = 0; i < 6; i++) {
            rest.get().uri("/late-end").retrieve().toBodilessEntity();
            assertThat(rest.get()
                            .uri("/late-end")
                            .<byte[]>exchange((_, reply) -> reply.getBody().readNBytes(2)))
                    .hasSize(2);
        }
        // A busy machine may make some of the ends come too late to be worth waiting for.
        assertThat(peer.seen.stream().map(Downstream.Seen::port).distinct().count())
                .isLessThan(9);
    }
}
