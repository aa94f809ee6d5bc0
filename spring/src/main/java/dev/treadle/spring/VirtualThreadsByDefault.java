package dev.treadle.spring;

import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.env.DefaultPropertiesPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;

/** Turns Boot's virtual threads on for a servlet application that does not say. */
final class VirtualThreadsByDefault implements EnvironmentPostProcessor {
    static final String KEY = "spring.threads.virtual.enabled";

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        // With no server, only the scheduler's platform threads may be keeping the JVM alive.
        WebApplicationType type = Binder.get(environment)
                .bind("spring.main.web-application-type", WebApplicationType.class)
                .orElse(application.getWebApplicationType());
        if (type == WebApplicationType.SERVLET && !environment.containsProperty(KEY)) {
            DefaultPropertiesPropertySource.addOrMerge(Map.of(KEY, "true"), environment.getPropertySources());
        }
    }
}
