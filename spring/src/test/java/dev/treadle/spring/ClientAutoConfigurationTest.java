package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.JdkClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.SimpleClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.autoconfigure.ClientHttpRequestFactoryBuilderCustomizer;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.service.HttpServiceClientPropertiesAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestClientSsl;
import org.springframework.boot.restclient.autoconfigure.service.HttpServiceClientAutoConfiguration;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.test.web.servlet.client.RestTestClient;
import org.springframework.web.client.RestClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.ImportHttpServices;

class ClientAutoConfigurationTest {
    private final Downstream peer = new Downstream();
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    TreadleClientAutoConfiguration.class,
                    SslAutoConfiguration.class,
                    HttpClientAutoConfiguration.class,
                    ImperativeHttpClientAutoConfiguration.class,
                    RestClientAutoConfiguration.class));

    ClientAutoConfigurationTest() throws IOException {}

    @AfterEach
    void stop() {
        peer.close();
    }

    private static RestClient rest(ApplicationContext context) {
        return context.getBean(RestClient.Builder.class).build();
    }

    private @Nullable String agentOf(ApplicationContext context) {
        rest(context).get().uri(peer.uri("/")).retrieve().toBodilessEntity();
        return peer.last().headers().getFirst("User-Agent");
    }

    interface Greeter {
        @GetExchange("/")
        String greet();
    }

    @ImportHttpServices(group = "greeter", types = Greeter.class)
    static class Services {}

    @Test
    @SuppressWarnings("removal")
    void bootsBuildersAndHttpInterfacesUseTreadle() {
        runner.withConfiguration(AutoConfigurations.of(
                        org.springframework.boot.restclient.autoconfigure.RestTemplateAutoConfiguration.class,
                        HttpServiceClientAutoConfiguration.class,
                        HttpServiceClientPropertiesAutoConfiguration.class))
                .withUserConfiguration(Services.class)
                .withPropertyValues(
                        "spring.http.serviceclient.greeter.base-url=" + peer.uri(""),
                        "spring.http.serviceclient.greeter.read-timeout=1m")
                .run(context -> {
                    agentOf(context);
                    assertThat(context.getBean(Greeter.class).greet()).isEqualTo("ok");
                    var templates = context.getBean(org.springframework.boot.restclient.RestTemplateBuilder.class);
                    assertThat(templates
                                    .readTimeout(Duration.ofMinutes(1))
                                    .build()
                                    .getForObject(peer.uri("/"), String.class))
                            .isEqualTo("ok");
                    assertThat(new org.springframework.boot.resttestclient.TestRestTemplate(templates)
                                    .withBasicAuth("a", "b")
                                    .getForEntity(peer.uri("/status?401"), String.class)
                                    .getStatusCode()
                                    .value())
                            .isEqualTo(401);
                    RestTestClient.bindToServer(context.getBean(ClientHttpRequestFactory.class))
                            .build()
                            .post()
                            .uri(peer.uri("/echo"))
                            .body("text")
                            .exchange()
                            .expectBody(String.class)
                            .isEqualTo("text");
                    assertThat(peer.seen)
                            .extracting(seen -> seen.headers().getFirst("User-Agent"))
                            .hasSize(5)
                            .containsOnly("Treadle");
                });
    }

    @Test
    void stepsAsideForANamedFactory() {
        runner.withPropertyValues("spring.http.clients.imperative.factory=jdk")
                .run(context -> assertThat(agentOf(context)).startsWith("Java-http-client"));
    }

    static class ForJdk {
        @Bean
        ClientHttpRequestFactoryBuilderCustomizer<JdkClientHttpRequestFactoryBuilder> jdk() {
            return builder -> builder;
        }
    }

    @Test
    void stepsAsideForACustomizerOfTheClientThatBootWouldChoose() {
        runner.withUserConfiguration(ForJdk.class)
                .run(context -> assertThat(agentOf(context)).startsWith("Java-http-client"));
    }

    static class ForTreadle {
        @Bean
        ClientHttpRequestFactoryBuilderCustomizer<TreadleClientHttpRequestFactoryBuilder> treadle() {
            return builder -> builder.withClientCustomizer(client -> client.header("User-Agent", "Shop"));
        }

        @Bean
        ClientHttpRequestFactoryBuilderCustomizer<SimpleClientHttpRequestFactoryBuilder> unused() {
            return builder -> builder;
        }
    }

    @Test
    void appliesItsOwnCustomizersAndProperties() {
        runner.withUserConfiguration(ForTreadle.class)
                .withPropertyValues("treadle.client.max-calls-per-host=7")
                .run(context -> {
                    assertThat(agentOf(context)).isEqualTo("Shop");
                    Client shared = context.getBean(TreadleClientHttpRequestFactoryBuilder.class)
                            .build(context.getBean(HttpClientSettings.class))
                            .client();
                    assertThat(shared.limits()).extracting(Limit::concurrency).contains(7);
                });
    }

    @Test
    void closesAnEndlessReplyAndFreesItsPermit() throws IOException {
        try (Client client = Client.builder().readTimeout(Duration.ZERO).build()) {
            new TreadleClientHttpRequestFactory(client)
                    .createRequest(URI.create(peer.uri("/no-end")), HttpMethod.GET)
                    .execute()
                    .close();
            await().pollDelay(Duration.ZERO)
                    .until(() -> client.limits().stream().allMatch(limit -> limit.running() == 0));
        }
    }

    @Test
    void resolvesDotsAndRefusesAPathThatServersReadInDifferentWays() {
        runner.run(context -> {
            rest(context).get().uri(URI.create(peer.uri("/a/../b"))).retrieve().toBodilessEntity();
            for (String path : List.of("/caf%E9", "/a%00", "/a/%2E%2E/b", "/../a")) {
                assertThatThrownBy(() -> rest(context)
                                .get()
                                .uri(URI.create(peer.uri(path)))
                                .retrieve()
                                .toBodilessEntity())
                        .isInstanceOf(IllegalArgumentException.class);
            }
        });
        assertThat(peer.seen).extracting(Downstream.Seen::target).containsExactly("/b");
    }

    @Test
    void sendsSmallJsonWithItsLength() {
        runner.run(context -> rest(context)
                .post()
                .uri(peer.uri("/"))
                .body(Map.of("a", 1))
                .retrieve()
                .toBodilessEntity());
        assertThat(peer.last().headers().getFirst("Content-Length")).isEqualTo("7");
    }

    @Test
    void reportsAConnectTimeout() throws IOException {
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            runner.withPropertyValues("spring.http.clients.connect-timeout=50ms")
                    .run(context -> assertThatThrownBy(() -> rest(context)
                                    .get()
                                    .uri("https://127.0.0.1:" + mute.getLocalPort())
                                    .retrieve()
                                    .toBodilessEntity())
                            .hasCauseInstanceOf(java.net.http.HttpConnectTimeoutException.class)
                            .hasMessageContaining("50 ms"));
        }
    }

    @Test
    void trustsWhatAnSslBundleTrusts(@TempDir Path folder) throws Exception {
        Path store = folder.resolve("peer.p12");
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", store.toString()));
        keytool.addAll(List.of(
                "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -dname CN=peer -ext san=ip:127.0.0.1 -storepass secret"
                        .split(" ")));
        assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
        String bundle = "spring.ssl.bundle.jks.peer.";
        runner.withPropertyValues(
                        bundle + "keystore.location=" + store.toUri(),
                        bundle + "keystore.password=secret",
                        bundle + "truststore.location=" + store.toUri(),
                        bundle + "truststore.password=secret")
                .run(context -> {
                    HttpsServer server = HttpsServer.create();
                    server.setHttpsConfigurator(new HttpsConfigurator(
                            context.getBean(SslBundles.class).getBundle("peer").createSslContext()));
                    try (Downstream secure = new Downstream(server)) {
                        assertThatThrownBy(() -> rest(context)
                                        .get()
                                        .uri(secure.uri("/"))
                                        .retrieve()
                                        .toBodilessEntity())
                                .hasCauseInstanceOf(SSLHandshakeException.class);
                        RestClient trusting = rest(context)
                                .mutate()
                                .apply(context.getBean(RestClientSsl.class).fromBundle("peer"))
                                .build();
                        assertThat(trusting.get()
                                        .uri(secure.uri("/"))
                                        .retrieve()
                                        .body(String.class))
                                .isEqualTo("ok");
                        assertThat(secure.last().headers().getFirst("User-Agent"))
                                .isEqualTo("Treadle");
                    }
                });
    }
}
