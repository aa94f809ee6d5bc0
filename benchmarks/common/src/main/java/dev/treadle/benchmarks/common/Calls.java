package dev.treadle.benchmarks.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Optional;

/** What the callers of a client send to the back end, each one call after another. */
public enum Calls {
    GET(256, "/plaintext", Work.HELLO.length()),
    POST(256, "/echo", 1024),
    LARGE(16, "/bytes/" + Setup.FILE_BYTES, Setup.FILE_BYTES),
    /** In cleartext, on one connection. All others are HTTP/1.1. */
    H2(256, "/plaintext", Work.HELLO.length()),
    TLS(32, "/plaintext", Work.HELLO.length());

    private final int callers;
    private final String path;
    private final int replyBytes;

    Calls(int callers, String path, int replyBytes) {
        this.callers = callers;
        this.path = path;
        this.replyBytes = replyBytes;
    }

    public int callers() {
        return callers;
    }

    /** With TLS the host is the name in the certificate, which every client checks. */
    public String origin() {
        return (this == TLS ? "https://localhost" : "http://" + Work.HOST) + ":" + Work.backendPort();
    }

    public String path() {
        return path;
    }

    public URI uri() {
        return URI.create(origin() + path);
    }

    /** Present for a POST. */
    public Optional<byte[]> body() {
        return this == POST ? Optional.of("x".repeat(replyBytes).getBytes(UTF_8)) : Optional.empty();
    }

    /** Throws unless the reply is a whole 200. */
    public void check(int status, int bodyBytes) {
        if (status != 200 || bodyBytes != replyBytes) {
            throw new IllegalStateException(path + " was answered with " + status + " and " + bodyBytes + " bytes");
        }
    }
}
