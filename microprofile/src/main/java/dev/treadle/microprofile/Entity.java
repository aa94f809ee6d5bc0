package dev.treadle.microprofile;

import dev.treadle.http.Body;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.DynamicFeature;
import jakarta.ws.rs.container.ResourceInfo;
import jakarta.ws.rs.core.FeatureContext;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, opened at the first read. Jersey's readers gather all that they are given, so they are given only what
 * fits the server's bounds on memory. A method that takes the stream itself gets any size.
 */
final class Entity extends InputStream {
    private final Body body;
    private boolean streamed;
    private @Nullable InputStream opened;

    /** Finds the methods that take the stream itself. */
    static final class Streams implements DynamicFeature, ContainerRequestFilter {
        @Override
        public void configure(ResourceInfo resource, FeatureContext context) {
            if (resource.getResourceMethod() != null
                    && Arrays.stream(resource.getResourceMethod().getParameterTypes())
                            .anyMatch(type -> type == InputStream.class || type == Reader.class)) {
                context.register(this, Map.<Class<?>, Integer>of(ContainerRequestFilter.class, 1));
            }
        }

        @Override
        public void filter(ContainerRequestContext request) {
            Reply.of(request.getProperty(Reply.PROPERTY)).entity().streamed = true;
        }
    }

    Entity(Body body) {
        this.body = body;
    }

    private InputStream opened() throws IOException {
        if (opened == null) {
            opened = streamed ? body.stream() : new ByteArrayInputStream(body.bytes());
        }
        return opened;
    }

    @Override
    public int read() throws IOException {
        return opened().read();
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        return opened().read(into, offset, length);
    }

    @Override
    public int available() throws IOException {
        return opened == null ? 0 : opened.available();
    }
}
