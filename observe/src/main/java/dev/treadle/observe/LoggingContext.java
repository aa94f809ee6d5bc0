package dev.treadle.observe;

import dev.treadle.concurrent.TaskContext;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import java.util.Map;
import org.slf4j.MDC;

/** Names the request in SLF4J's MDC. Only this class needs SLF4J, and it is loaded only if it is asked for. */
final class LoggingContext implements Observer {
    static {
        // Once for the process, like the MDC itself.
        var _ = TaskContext.<Map<String, String>>carry(
                MDC::getCopyOfContextMap, values -> MDC.setContextMap(values == null ? Map.of() : values));
    }

    @Override
    public Observation begin(Request request) {
        MDC.put("requestId", request.id());
        SpanContext span = Span.current().getSpanContext();
        if (span.isValid()) {
            MDC.put("traceId", span.getTraceId());
            MDC.put("spanId", span.getSpanId());
        }
        return _ -> MDC.clear();
    }
}
