package dev.treadle.observe;

/** The status codes of gRPC, each at its number, so that this module does not need gRPC's own. */
@SuppressWarnings("EnumOrdinal") // The protocol fixes the order.
enum GrpcCode {
    OK,
    CANCELLED,
    UNKNOWN,
    INVALID_ARGUMENT,
    DEADLINE_EXCEEDED,
    NOT_FOUND,
    ALREADY_EXISTS,
    PERMISSION_DENIED,
    RESOURCE_EXHAUSTED,
    FAILED_PRECONDITION,
    ABORTED,
    OUT_OF_RANGE,
    UNIMPLEMENTED,
    INTERNAL,
    UNAVAILABLE,
    DATA_LOSS,
    UNAUTHENTICATED;

    private static final GrpcCode[] ALL = values();

    static GrpcCode parse(String field) {
        try {
            int number = Integer.parseInt(field);
            return number >= 0 && number < ALL.length ? ALL[number] : UNKNOWN;
        } catch (NumberFormatException _) {
            return UNKNOWN;
        }
    }

    /** What a caller makes of a whole reply that has no code, by the table that all gRPC clients share. */
    static GrpcCode ofHttp(int status) {
        return switch (status) {
            case 400, 431 -> INTERNAL;
            case 401 -> UNAUTHENTICATED;
            case 403 -> PERMISSION_DENIED;
            case 404 -> UNIMPLEMENTED;
            case 429, 502, 503, 504 -> UNAVAILABLE;
            default -> UNKNOWN;
        };
    }

    /** Whether OpenTelemetry counts this against a server. */
    boolean isServerFault() {
        return switch (this) {
            case UNKNOWN, DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE, DATA_LOSS -> true;
            default -> false;
        };
    }
}
