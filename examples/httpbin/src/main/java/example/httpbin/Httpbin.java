package example.httpbin;

import java.net.URI;
import java.util.stream.IntStream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.server.ResponseStatusException;

/** The Spring Boot application. Each route reports the thread that ran it. */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
@RequestMapping("/httpbin")
final class Httpbin {
    private final RestClient delays;

    Httpbin(RestClient.Builder clients, @Value("${delays}") String uri) {
        delays = clients.baseUrl(uri).build();
    }

    /** One property chooses between virtual threads and a pool of ten. */
    static ConfigurableApplicationContext start(URI delays, boolean virtual, String port) {
        return SpringApplication.run(
                Httpbin.class,
                "--spring.threads.virtual.enabled=" + virtual,
                "--delays=" + delays,
                "--server.port=" + port);
    }

    static String uriOf(ConfigurableApplicationContext application) {
        return "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port") + "/httpbin";
    }

    @GetMapping("/block/{seconds}")
    String block(@PathVariable int seconds) {
        if (seconds < 0 || seconds > Delays.MAX_SECONDS) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, "seconds must be from 0 to " + Delays.MAX_SECONDS);
        }
        HttpStatusCode status = delays.get()
                .uri("/delay/{seconds}", seconds)
                .retrieve()
                .toBodilessEntity()
                .getStatusCode();
        return status + " on " + Thread.currentThread() + "\n";
    }

    /** It never waits, so there is no time in which another request could use its core. */
    @GetMapping("/compute")
    String compute() {
        long primes = IntStream.range(2, 300_000).filter(Httpbin::isPrime).count();
        return primes + " primes on " + Thread.currentThread() + "\n";
    }

    private static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return true;
    }
}
