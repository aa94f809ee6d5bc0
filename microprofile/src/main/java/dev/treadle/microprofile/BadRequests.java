package dev.treadle.microprofile;

import dev.treadle.http.BodyException;
import jakarta.json.JsonException;
import jakarta.json.JsonValue;
import jakarta.json.bind.JsonbException;
import jakarta.ws.rs.BadRequestException;
import jakarta.ws.rs.NotSupportedException;
import jakarta.ws.rs.ProcessingException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.PreMatching;
import jakarta.ws.rs.core.Cookie;
import jakarta.ws.rs.ext.ReaderInterceptor;
import jakarta.ws.rs.ext.ReaderInterceptorContext;
import java.io.IOException;
import java.io.PushbackInputStream;
import java.lang.reflect.ParameterizedType;
import java.nio.charset.IllegalCharsetNameException;
import java.nio.charset.UnsupportedCharsetException;
import java.util.Map;

/** Finds the client's mistakes that Jersey would take for the server's, let pass, or refuse with no problem document. */
@PreMatching
final class BadRequests implements ContainerRequestFilter, ReaderInterceptor {
    @Override
    public void filter(ContainerRequestContext request) {
        try {
            // Jersey keeps both for its matching.
            var _ = request.getMediaType();
            var _ = request.getAcceptableMediaTypes();
        } catch (ProcessingException e) {
            throw new BadRequestException(e);
        }
        String cookies = request.getHeaderString("Cookie");
        if (cookies != null && cookies.contains("$Version")) {
            var _ = cookies(request);
        }
    }

    static Map<String, Cookie> cookies(ContainerRequestContext request) {
        try {
            return request.getCookies();
        } catch (NumberFormatException e) {
            throw new BadRequestException(e);
        }
    }

    @Override
    public Object aroundReadFrom(ReaderInterceptorContext context) throws IOException {
        try {
            if (wantsJsonObject(context)) {
                refuseArray(context);
            }
            Object value = context.proceed();
            // Yasson gives whatever kind of tree it finds.
            if (value instanceof JsonValue && !context.getType().isInstance(value)) {
                throw new BadRequestException();
            }
            return value;
        } catch (RuntimeException | StackOverflowError e) {
            if (e instanceof WebApplicationException || Failures.cause(e, BodyException.class) != null) {
                throw e;
            }
            if (isUnknownCharset(e)) {
                throw new NotSupportedException(e);
            }
            if (isMalformed(e)) {
                MicroProfile.LOG.log(System.Logger.Level.DEBUG, "a request's body cannot be read", e);
                throw new BadRequestException(e);
            }
            throw e;
        }
    }

    static boolean isUnknownCharset(Throwable failure) {
        return Failures.cause(failure, UnsupportedCharsetException.class) != null
                || Failures.cause(failure, IllegalCharsetNameException.class) != null;
    }

    /** The stack overflows in an application's own {@code Jsonb}, which has no bound on depth. */
    private static boolean isMalformed(Throwable failure) {
        return failure instanceof StackOverflowError
                || Failures.cause(failure, JsonbException.class) != null
                || Failures.cause(failure, JsonException.class) != null
                || Failures.cause(failure, NumberFormatException.class) != null;
    }

    /** Yasson takes any array for a map, since it writes one with other keys than strings so. */
    private static boolean wantsJsonObject(ReaderInterceptorContext context) {
        return Map.class.isAssignableFrom(context.getType())
                && context.getMediaType().getSubtype().endsWith("json")
                && context.getGenericType() instanceof ParameterizedType map
                && map.getActualTypeArguments()[0] == String.class;
    }

    private static void refuseArray(ReaderInterceptorContext context) throws IOException {
        PushbackInputStream in = new PushbackInputStream(context.getInputStream());
        int first;
        do {
            first = in.read();
        } while (first == ' ' || first == '\t' || first == '\r' || first == '\n');
        if (first == '[') {
            throw new BadRequestException();
        }
        if (first >= 0) {
            in.unread(first);
        }
        context.setInputStream(in);
    }
}
