package dev.treadle.testing;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Event;

/** The outcome of running sample test classes in an engine of their own, by display name. */
record Samples(List<String> passed, Map<String, Throwable> failed) {
    private static final String RUNNING = "treadle.samples";

    static boolean areRunning(ExtensionContext context) {
        return context.getConfigurationParameter(RUNNING).isPresent();
    }

    static Samples run(Class<?>... classes) {
        return run(false, classes);
    }

    static Samples runInParallel(Class<?>... classes) {
        return run(true, classes);
    }

    private static Samples run(boolean parallel, Class<?>... classes) {
        EngineTestKit.Builder engine = EngineTestKit.engine("junit-jupiter")
                .configurationParameter(RUNNING, "true")
                .configurationParameters(Map.of(
                        "junit.jupiter.testmethod.order.default", "org.junit.jupiter.api.MethodOrderer$MethodName",
                        "junit.jupiter.execution.parallel.enabled", String.valueOf(parallel),
                        "junit.jupiter.execution.parallel.mode.default", "concurrent",
                        "junit.jupiter.execution.parallel.config.strategy", "fixed",
                        "junit.jupiter.execution.parallel.config.fixed.parallelism", "4"));
        for (Class<?> type : classes) {
            engine.selectors(selectClass(type));
        }
        Samples samples = new Samples(new ArrayList<>(), new TreeMap<>());
        for (Event event : engine.execute().allEvents().finished().list()) {
            String name = event.getTestDescriptor().getDisplayName().replaceFirst("\\(.*", "");
            TestExecutionResult result = event.getRequiredPayload(TestExecutionResult.class);
            if (result.getThrowable().isPresent()) {
                samples.failed.put(name, result.getThrowable().get());
            } else if (event.getTestDescriptor().isTest()) {
                samples.passed.add(name);
            }
        }
        return samples;
    }

    static String get(URI uri) throws IOException {
        try (InputStream in = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
