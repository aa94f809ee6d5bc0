package dev.treadle.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The spans of one test, which fails if any that it starts does not end. Declare it before the rig, to run after it. */
final class Traces implements AfterEachCallback, SpanProcessor {
    private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
    private final AtomicInteger started = new AtomicInteger();

    final OpenTelemetry telemetry = OpenTelemetrySdk.builder()
            .setTracerProvider(SdkTracerProvider.builder()
                    .addSpanProcessor(this)
                    .addSpanProcessor(SimpleSpanProcessor.create(exporter))
                    .build())
            .build();

    Observe observe() {
        return Observe.builder().tracing(telemetry).build();
    }

    List<SpanData> ended() {
        return exporter.getFinishedSpanItems();
    }

    /** Waits for the one span of this kind and name. */
    SpanData await(SpanKind kind, String name) {
        Rig.eventually(() -> assertThat(matching(kind, name)).as("%s", ended()).hasSize(1));
        return matching(kind, name).getFirst();
    }

    private List<SpanData> matching(SpanKind kind, String name) {
        return ended().stream()
                .filter(span -> span.getKind() == kind && span.getName().equals(name))
                .toList();
    }

    static Map<String, Object> attributes(SpanData span) {
        Map<String, Object> all = new TreeMap<>();
        span.getAttributes().forEach((key, value) -> all.put(key.getKey(), value));
        return all;
    }

    /** The span's status, its error type and the names of its events. */
    static String verdict(SpanData span) {
        StringBuilder text = new StringBuilder(span.getStatus().getStatusCode().name());
        if (attributes(span).get("error.type") instanceof String type) {
            text.append(' ').append(type);
        }
        span.getEvents().forEach(event -> text.append(" +").append(event.getName()));
        return text.toString();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Rig.eventually(() -> assertThat(ended()).hasSize(started.get()));
    }

    @Override
    public void onStart(Context parent, ReadWriteSpan span) {
        started.incrementAndGet();
    }

    @Override
    public boolean isStartRequired() {
        return true;
    }

    @Override
    public void onEnd(ReadableSpan span) {}

    @Override
    public boolean isEndRequired() {
        return false;
    }
}
