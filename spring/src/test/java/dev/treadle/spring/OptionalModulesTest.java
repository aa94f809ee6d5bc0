package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The starter needs none of the modules that it works with. */
class OptionalModulesTest {
    private static final Pattern OPTIONAL = Pattern.compile(
            "actuator|health|micrometer-(core|metrics|jakarta)|boot-micrometer|jdbc|Hikari|spring-tx|-transaction|-sql|persistence|security|http-client|restclient|resttestclient|-test\\b[^/]*\\.jar|jackson|tomcat-embed-core");

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @RestController
    public static class Bare {
        @GetMapping("/")
        String hello() {
            return "hello";
        }

        public static void main(String[] arguments) throws IOException {
            try (var context = SpringApplication.run(Bare.class, arguments);
                    Client client = Client.builder().build()) {
                System.out.println("got "
                        + client.send(Request.get("http://127.0.0.1:"
                                        + context.getEnvironment().getProperty("local.server.port")))
                                .body()
                                .text());
            }
        }
    }

    @Test
    @Tag("slow")
    void aBareApplicationStartsQuietly() throws Exception {
        String path = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !OPTIONAL.matcher(new File(entry).getName()).find())
                .collect(Collectors.joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        path,
                        Bare.class.getName(),
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--logging.level.root=info")
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                    .contains("got hello")
                    .doesNotContain("WARN", "not registered");
            assertThat(process.waitFor()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "org.springframework.boot.actuate",
                "io.micrometer.core",
                "org.springframework.jdbc",
                "org.springframework.security",
                "org.springframework.boot.http.client"
            })
    void aMockApplicationStartsWithoutOneModule(String hidden) {
        new WebApplicationContextRunner()
                .withClassLoader(new FilteredClassLoader(hidden))
                .withConfiguration(AutoConfigurations.of(
                        TreadleActuatorAutoConfiguration.class,
                        TreadleClientAutoConfiguration.class,
                        TreadleLimitsAutoConfiguration.class,
                        TreadleTaskContextAutoConfiguration.class,
                        TreadleServerAutoConfiguration.class))
                .withPropertyValues("treadle.limits.paths.all.patterns=/**", "treadle.limits.paths.all.concurrency=1")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Nested
    @WebMvcTest(
            properties = {
                "treadle.limits.paths.all.patterns=/**",
                "treadle.limits.paths.all.concurrency=1",
                "spring.main.banner-mode=off",
                "logging.level.root=warn"
            })
    @ContextConfiguration(classes = Bare.class)
    @ImportAutoConfiguration(TreadleLimitsAutoConfiguration.class)
    class InASlice {
        @Test
        void mockMvcNeedsNoServer(@Autowired MockMvcTester mvc) {
            assertThat(mvc.get().uri("/")).hasBodyTextEqualTo("hello");
        }
    }
}
