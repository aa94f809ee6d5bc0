package dev.treadle.json;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.web.MediaType;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.exc.InvalidDefinitionException;

/** A message that JSON is read from, and whose fault it is if that fails. */
sealed interface Source {
    Set<String> LINE_TYPES =
            Set.of("application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines");

    Headers headers();

    Body body();

    /** {@code problem} is safe to show to the peer. */
    IOException invalid(String problem, @Nullable Throwable cause);

    IOException tooLarge(String problem);

    IOException wrongType();

    /** Whether it is JSON lines and not one document. It throws if it is neither. */
    default boolean isLines() throws IOException {
        if (headers().first("Content-Type").orElse("").equals("application/json")) {
            return false;
        }
        MediaType type = MediaType.of(headers()).orElseThrow(this::wrongType);
        boolean lines = LINE_TYPES.contains(type.essence());
        // RFC 8259 §8.1. Text in another charset would be misread without a word.
        if (!(lines
                        || type.essence().equals("application/json")
                        || type.essence().endsWith("+json"))
                || !type.parameters().getOrDefault("charset", "utf-8").matches("(?i)utf-?8|us-ascii")) {
            throw wrongType();
        }
        return lines;
    }

    /** {@code place} is the path of the value that was being read, if that is not the whole body. */
    default IOException explain(RuntimeException failure, String place, @Nullable JsonParser parser) {
        if (failure instanceof InvalidDefinitionException) {
            throw failure; // The type cannot be read from any JSON, which is the application's fault.
        }
        return invalid(Problems.describe(failure, place, parser), failure);
    }

    /** The reply that a type's own validation chose, if it did. */
    private static @Nullable HttpException chosenReply(@Nullable Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(16)
                .filter(HttpException.class::isInstance)
                .map(HttpException.class::cast)
                .findFirst()
                .orElse(null);
    }

    /** A request, whose faults are 4xx replies. */
    record OfRequest(Request request) implements Source {
        @Override
        public boolean isLines() throws IOException {
            // A filter that decodes the body takes this header away.
            if (!request.header("Content-Encoding").orElse("identity").equalsIgnoreCase("identity")) {
                throw new HttpException(Status.UNSUPPORTED_MEDIA_TYPE, "the body must have no Content-Encoding");
            }
            return Source.super.isLines();
        }

        @Override
        public Headers headers() {
            return request.headers();
        }

        @Override
        public Body body() {
            return request.body();
        }

        @Override
        public IOException invalid(String problem, @Nullable Throwable cause) {
            HttpException chosen = chosenReply(cause);
            if (chosen != null) {
                throw chosen;
            }
            BodyException invalid = new BodyException(Status.BAD_REQUEST, problem);
            invalid.initCause(cause);
            return invalid;
        }

        @Override
        public IOException tooLarge(String problem) {
            return new BodyException(Status.CONTENT_TOO_LARGE, problem);
        }

        @Override
        public IOException wrongType() {
            throw MediaType.unsupported(request, "application/json in UTF-8");
        }
    }

    /** A client's reply, which any fault closes. */
    record OfReply(Response response) implements Source {
        @Override
        public boolean isLines() throws IOException {
            if (!response.status().isSuccess()) {
                throw fail("the reply is " + response.status() + ", not a success", null);
            }
            return Source.super.isLines();
        }

        @Override
        public Headers headers() {
            return response.headers();
        }

        @Override
        public Body body() {
            return response.body();
        }

        @Override
        public IOException invalid(String problem, @Nullable Throwable cause) {
            return fail("in the reply, " + problem, cause);
        }

        @Override
        public IOException tooLarge(String problem) {
            return invalid(problem, null);
        }

        @Override
        public IOException wrongType() {
            return fail(
                    "the reply is "
                            + MediaType.of(headers()).map(MediaType::essence).orElse("of no type")
                            + ", not application/json in UTF-8",
                    null);
        }

        private IOException fail(String problem, @Nullable Throwable cause) {
            response.close();
            HttpException chosen = chosenReply(cause);
            // As a cause, it would blame the caller of the handler that made this call.
            return chosen == null
                    ? new JsonReplyException(response.status(), problem, cause)
                    : new JsonReplyException(response.status(), problem + ": " + chosen.getMessage(), null);
        }
    }
}
