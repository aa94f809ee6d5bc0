package dev.treadle.grpc;

import dev.treadle.client.ClientException;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import io.grpc.Status;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** A call's status on the wire, and the statuses that HTTP's own replies and failures stand for. */
final class Statuses {
    static final String CODE = "grpc-status";
    static final String MESSAGE = "grpc-message";

    /** Escaping can triple it, and stock clients refuse trailers past 8 KiB, code and all. */
    private static final int MAX_MESSAGE_CHARS = 6 * 1024;

    private static final Headers OK = Headers.of(CODE, "0");

    private Statuses() {}

    static Headers trailers(Status status, Headers metadata) {
        if (status.isOk() && status.getDescription() == null && metadata.isEmpty()) {
            return OK;
        }
        Headers.Builder fields =
                Headers.builder().add(CODE, Integer.toString(status.getCode().value()));
        if (status.getDescription() != null) {
            fields.add(MESSAGE, escape(status.getDescription()));
        }
        return fields.addAll(metadata).build();
    }

    /** A reply that is only trailers. */
    static Response reply(Status status, Headers metadata) {
        return Response.of(
                dev.treadle.http.Status.OK,
                Headers.builder()
                        .addAll(Fields.HEAD)
                        .addAll(trailers(status, metadata))
                        .build(),
                Body.empty());
    }

    /** Turns what a filter or the server has answered a call with into a status. Its headers become metadata. */
    static Response rewrite(Response response) {
        if (Fields.isGrpc(response.headers())) {
            return response;
        }
        Status status = of(response);
        response.close();
        return reply(
                status,
                response.headers()
                        .without("Content-Type")
                        .without("Content-Length")
                        .without("Content-Encoding"));
    }

    /** What the application means by a reply of its own, where a 404 says that something was not found. */
    static Status of(Response response) {
        Status.Code code = switch (response.status().code()) {
            case 400, 422 -> Status.Code.INVALID_ARGUMENT;
            case 401 -> Status.Code.UNAUTHENTICATED;
            case 403 -> Status.Code.PERMISSION_DENIED;
            case 404, 410 -> Status.Code.NOT_FOUND;
            case 408, 504 -> Status.Code.DEADLINE_EXCEEDED;
            case 409 -> Status.Code.ABORTED;
            case 412 -> Status.Code.FAILED_PRECONDITION;
            case 413, 429 -> Status.Code.RESOURCE_EXHAUSTED;
            case 405, 501 -> Status.Code.UNIMPLEMENTED;
            case 502, 503 -> Status.Code.UNAVAILABLE;
            default -> Status.Code.UNKNOWN;
        };
        return code.toStatus().withDescription(response.problemDetail().orElseGet(response.status()::toString));
    }

    /** What a channel makes of a reply that is not gRPC, by the table that all gRPC clients share. */
    static Status ofStranger(Response response) {
        Status.Code code = switch (response.status().code()) {
            case 400, 431 -> Status.Code.INTERNAL;
            case 401 -> Status.Code.UNAUTHENTICATED;
            case 403 -> Status.Code.PERMISSION_DENIED;
            case 404 -> Status.Code.UNIMPLEMENTED;
            case 429, 502, 503, 504 -> Status.Code.UNAVAILABLE;
            default -> Status.Code.UNKNOWN;
        };
        return code.toStatus().withDescription("the reply is HTTP's " + response.status() + ", with no gRPC status");
    }

    /** {@code timeout} is the status for a timeout of the client's. */
    static Status of(ClientException failure, Status timeout) {
        Status status = switch (failure.kind()) {
            case TIMEOUT -> timeout;
            case TOO_LARGE -> Status.RESOURCE_EXHAUSTED;
            case MALFORMED, UNEXPECTED, REQUEST_BODY -> Status.INTERNAL;
            case CONNECT, FORBIDDEN, TLS, CLOSED -> Status.UNAVAILABLE;
            case DISCONNECTED ->
                failure.resetCode().isPresent() ? ofReset(failure.resetCode().getAsInt()) : Status.UNAVAILABLE;
        };
        return status.withDescription(failure.getMessage()).withCause(failure);
    }

    private static Status ofReset(int code) {
        return switch (code) {
            case 7 -> Status.UNAVAILABLE; // REFUSED_STREAM
            case 8 -> Status.CANCELLED; // CANCEL
            case 11 -> Status.RESOURCE_EXHAUSTED; // ENHANCE_YOUR_CALM
            case 12 -> Status.PERMISSION_DENIED; // INADEQUATE_SECURITY
            default -> Status.INTERNAL;
        };
    }

    /** The status that a server has sent. */
    static Status read(Headers trailers) {
        String code = trailers.first(CODE).orElse(null);
        if (code == null) {
            return Status.UNKNOWN.withDescription("the reply ended with no " + CODE);
        }
        Status status = code.equals("0")
                ? Status.OK
                : code.matches("\\d{1,9}")
                        ? Status.fromCodeValue(Integer.parseInt(code))
                        : Status.UNKNOWN.withDescription(CODE + " is not a number");
        return trailers.first(MESSAGE)
                .map(Statuses::unescape)
                .map(status::augmentDescription)
                .orElse(status);
    }

    /** Spaces at either end are escaped too, since a header would lose them. */
    private static String escape(String description) {
        byte[] bytes = description.getBytes(StandardCharsets.UTF_8);
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < bytes.length; i++) {
            byte b = bytes[i];
            if (out.length() >= MAX_MESSAGE_CHARS && (b & 0xc0) != 0x80) {
                return out + "...";
            }
            if (b > ' ' ? b != '%' && b != 0x7f : b == ' ' && i > 0 && i < bytes.length - 1) {
                out.append((char) b);
            } else {
                HexFormat.of().withUpperCase().toHexDigits(out.append('%'), b);
            }
        }
        return out.toString();
    }

    /** A broken escape must not lose the message. */
    private static String unescape(String message) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int i = 0; i < message.length(); ) {
            boolean escaped = message.charAt(i) == '%'
                    && i + 2 < message.length()
                    && HexFormat.isHexDigit(message.charAt(i + 1))
                    && HexFormat.isHexDigit(message.charAt(i + 2));
            bytes.write(escaped ? HexFormat.fromHexDigits(message, i + 1, i + 3) : message.charAt(i));
            i += escaped ? 3 : 1;
        }
        return bytes.toString(StandardCharsets.UTF_8);
    }
}
