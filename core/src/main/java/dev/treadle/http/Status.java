package dev.treadle.http;

import org.jspecify.annotations.Nullable;

/** A status code (RFC 9110 §15). There is one instance per code, so {@code ==} compares them. */
public final class Status {
    private static final @Nullable Status[] BY_CODE = new Status[600];

    public static final Status CONTINUE = define(100, "Continue");
    public static final Status SWITCHING_PROTOCOLS = define(101, "Switching Protocols");
    public static final Status EARLY_HINTS = define(103, "Early Hints");
    public static final Status OK = define(200, "OK");
    public static final Status CREATED = define(201, "Created");
    public static final Status ACCEPTED = define(202, "Accepted");
    public static final Status NON_AUTHORITATIVE_INFORMATION = define(203, "Non-Authoritative Information");
    public static final Status NO_CONTENT = define(204, "No Content");
    public static final Status RESET_CONTENT = define(205, "Reset Content");
    public static final Status PARTIAL_CONTENT = define(206, "Partial Content");
    public static final Status MULTI_STATUS = define(207, "Multi-Status");
    public static final Status MULTIPLE_CHOICES = define(300, "Multiple Choices");
    public static final Status MOVED_PERMANENTLY = define(301, "Moved Permanently");
    public static final Status FOUND = define(302, "Found");
    public static final Status SEE_OTHER = define(303, "See Other");
    public static final Status NOT_MODIFIED = define(304, "Not Modified");
    public static final Status TEMPORARY_REDIRECT = define(307, "Temporary Redirect");
    public static final Status PERMANENT_REDIRECT = define(308, "Permanent Redirect");
    public static final Status BAD_REQUEST = define(400, "Bad Request");
    public static final Status UNAUTHORIZED = define(401, "Unauthorized");
    public static final Status PAYMENT_REQUIRED = define(402, "Payment Required");
    public static final Status FORBIDDEN = define(403, "Forbidden");
    public static final Status NOT_FOUND = define(404, "Not Found");
    public static final Status METHOD_NOT_ALLOWED = define(405, "Method Not Allowed");
    public static final Status NOT_ACCEPTABLE = define(406, "Not Acceptable");
    public static final Status PROXY_AUTHENTICATION_REQUIRED = define(407, "Proxy Authentication Required");
    public static final Status REQUEST_TIMEOUT = define(408, "Request Timeout");
    public static final Status CONFLICT = define(409, "Conflict");
    public static final Status GONE = define(410, "Gone");
    public static final Status LENGTH_REQUIRED = define(411, "Length Required");
    public static final Status PRECONDITION_FAILED = define(412, "Precondition Failed");
    public static final Status CONTENT_TOO_LARGE = define(413, "Content Too Large");
    public static final Status URI_TOO_LONG = define(414, "URI Too Long");
    public static final Status UNSUPPORTED_MEDIA_TYPE = define(415, "Unsupported Media Type");
    public static final Status RANGE_NOT_SATISFIABLE = define(416, "Range Not Satisfiable");
    public static final Status EXPECTATION_FAILED = define(417, "Expectation Failed");
    public static final Status MISDIRECTED_REQUEST = define(421, "Misdirected Request");
    public static final Status UNPROCESSABLE_CONTENT = define(422, "Unprocessable Content");
    public static final Status LOCKED = define(423, "Locked");
    public static final Status FAILED_DEPENDENCY = define(424, "Failed Dependency");
    public static final Status TOO_EARLY = define(425, "Too Early");
    public static final Status UPGRADE_REQUIRED = define(426, "Upgrade Required");
    public static final Status PRECONDITION_REQUIRED = define(428, "Precondition Required");
    public static final Status TOO_MANY_REQUESTS = define(429, "Too Many Requests");
    public static final Status REQUEST_HEADER_FIELDS_TOO_LARGE = define(431, "Request Header Fields Too Large");
    public static final Status UNAVAILABLE_FOR_LEGAL_REASONS = define(451, "Unavailable For Legal Reasons");
    public static final Status INTERNAL_SERVER_ERROR = define(500, "Internal Server Error");
    public static final Status NOT_IMPLEMENTED = define(501, "Not Implemented");
    public static final Status BAD_GATEWAY = define(502, "Bad Gateway");
    public static final Status SERVICE_UNAVAILABLE = define(503, "Service Unavailable");
    public static final Status GATEWAY_TIMEOUT = define(504, "Gateway Timeout");
    public static final Status HTTP_VERSION_NOT_SUPPORTED = define(505, "HTTP Version Not Supported");
    public static final Status INSUFFICIENT_STORAGE = define(507, "Insufficient Storage");

    static {
        for (int code = 100; code < BY_CODE.length; code++) {
            if (BY_CODE[code] == null) {
                BY_CODE[code] = new Status(code, "");
            }
        }
    }

    private final int code;
    private final String reason;

    private Status(int code, String reason) {
        this.code = code;
        this.reason = reason;
    }

    private static Status define(int code, String reason) {
        Status status = new Status(code, reason);
        BY_CODE[code] = status;
        return status;
    }

    /** The status for any code from 100 to 599. */
    public static Status of(int code) {
        Status status = code >= 0 && code < BY_CODE.length ? BY_CODE[code] : null;
        if (status == null) {
            throw new IllegalArgumentException("status " + code + " is not between 100 and 599");
        }
        return status;
    }

    public int code() {
        return code;
    }

    /** The registered phrase, or an empty string for a code with no constant here. */
    public String reason() {
        return reason;
    }

    public boolean isInformational() {
        return code / 100 == 1;
    }

    public boolean isSuccess() {
        return code / 100 == 2;
    }

    public boolean isRedirection() {
        return code / 100 == 3;
    }

    public boolean isClientError() {
        return code / 100 == 4;
    }

    public boolean isServerError() {
        return code / 100 == 5;
    }

    @Override
    public String toString() {
        return reason.isEmpty() ? Integer.toString(code) : code + " " + reason;
    }
}
