package hello;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.web.client.RestClient;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
class RandomPortTest {
    @LocalServerPort
    int port;

    @Autowired
    WebServerApplicationContext context;

    @Test
    void theApplicationAnswersFromTreadleOnThePortThatTheTestIsGiven() {
        assertThat(context.getWebServer().getClass().getName()).startsWith("dev.treadle.");
        assertThat(RestClient.create()
                        .get()
                        .uri("http://127.0.0.1:{port}/hello/you", port)
                        .retrieve()
                        .body(String.class))
                .isEqualTo("{\"name\":\"you\"}");
    }
}
