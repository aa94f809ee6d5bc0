package dev.treadle.microprofile;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One application for a test class, with a client for it, and its log. */
public final class Running implements BeforeAllCallback, AfterAllCallback {
    private static final Logger ROOT = Logger.getLogger("");

    private final Supplier<MicroProfile.Builder> builder;
    private final List<LogRecord> log = new CopyOnWriteArrayList<>();
    private Handler[] console;
    private MicroProfile application;
    private Client client;

    private final Handler recorder = new Handler() {
        @Override
        public void publish(LogRecord record) {
            log.add(record);
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    public Running(Supplier<MicroProfile.Builder> builder) {
        this.builder = builder;
    }

    public static MicroProfile.Builder onAnyPort() {
        return MicroProfile.builder().set("treadle.server.port", "0");
    }

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        console = Boolean.getBoolean("loud") ? new Handler[0] : ROOT.getHandlers();
        Arrays.stream(console).forEach(ROOT::removeHandler);
        ROOT.addHandler(recorder);
        application = builder.get().start();
        client = Client.builder()
                .baseUri(application.server().uri().toString())
                .maxRedirects(0)
                .build();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (application != null) {
            client.close();
            application.close();
        }
        ROOT.removeHandler(recorder);
        Arrays.stream(console).forEach(ROOT::addHandler);
    }

    public MicroProfile application() {
        return application;
    }

    public Client client() {
        return client;
    }

    public Response get(String target) throws IOException {
        return client.send(Request.get(target));
    }

    public Response post(String target, String json) throws IOException {
        return client.send(Request.post(target, Body.of(json)).withHeader("Content-Type", "application/json"));
    }

    /** The text of a 200. */
    public String text(String target) throws IOException {
        Response response = get(target);
        if (response.status() != Status.OK) {
            throw new AssertionError(
                    target + " gave " + response.status(), faults().isEmpty() ? null : faults().getLast());
        }
        return response.body().text();
    }

    public List<Throwable> faults() {
        return log.stream()
                .filter(record -> record.getLevel().intValue() >= Level.WARNING.intValue())
                .map(LogRecord::getThrown)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Those of earlier applications last until they are collected, so a name alone may not tell. */
    public static Limit limit(String name, int concurrency) {
        return Limit.all().stream()
                .filter(limit -> limit.name().equals(name) && limit.concurrency() == concurrency)
                .findAny()
                .orElseThrow();
    }
}
