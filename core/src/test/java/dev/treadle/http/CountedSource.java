package dev.treadle.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.util.concurrent.atomic.AtomicInteger;

/** A stream of {@code abc} that counts how often it is closed. */
final class CountedSource extends ByteArrayInputStream {
    final AtomicInteger closes = new AtomicInteger();

    CountedSource() {
        super("abc".getBytes(UTF_8));
    }

    @Override
    public void close() {
        closes.incrementAndGet();
    }
}
