package example.spellcheck;

import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The Spring Boot application. */
@SpringBootApplication(proxyBeanMethods = false)
final class Spellcheck {
    private Spellcheck() {}

    /** One property chooses between virtual threads and a pool of two. */
    static ConfigurableApplicationContext start(URI dictionary, boolean virtual, String port) {
        return SpringApplication.run(
                Spellcheck.class,
                "--spring.threads.virtual.enabled=" + virtual,
                "--dictionary=" + dictionary,
                "--server.port=" + port);
    }

    static String uriOf(ConfigurableApplicationContext application) {
        return "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
    }
}
