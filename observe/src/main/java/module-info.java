/** Health, metrics, tracing and a live view of a Treadle server, on Micrometer and OpenTelemetry. */
// Micrometer and OpenTelemetry have module names, but no descriptors.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.treadle.observe {
    requires transitive dev.treadle;
    requires transitive io.opentelemetry.api;
    requires transitive micrometer.core;
    requires io.opentelemetry.context;
    requires jdk.management;
    requires micrometer.registry.prometheus;
    requires static org.jspecify;
    requires static org.slf4j;

    exports dev.treadle.observe;
}
