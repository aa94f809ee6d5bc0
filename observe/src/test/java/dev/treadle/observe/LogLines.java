package dev.treadle.observe;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** What Logback writes while this is open, with the fields that the manual's pattern has. */
final class LogLines extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    final List<String> lines = new CopyOnWriteArrayList<>();

    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final PatternLayout layout = new PatternLayout();

    LogLines() {
        layout.setContext(root.getLoggerContext());
        layout.setPattern("%level [%X{requestId} %X{traceId}] %logger: %msg");
        layout.start();
        start();
        root.addAppender(this);
    }

    @Override
    protected void append(ILoggingEvent event) {
        lines.add(layout.doLayout(event));
    }

    @Override
    public void close() {
        root.detachAppender(this);
    }
}
