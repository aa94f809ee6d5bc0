package dev.treadle.web;

import dev.treadle.http.BodyException;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a {@code multipart/form-data} body as they arrive (RFC 7578), for one thread. Nothing is kept, so a part
 * can be of any size.
 *
 * {@snippet :
 * Multipart parts = Multipart.read(request);
 * for (Multipart.Part part; (part = parts.next()) != null; ) store.put(newKey(), part.content());
 * }
 */
public final class Multipart {
    static final String FORM_DATA = "multipart/form-data";

    private static final int MAX_BOUNDARY_BYTES = 200;
    private static final int MAX_HEAD_BYTES = 16 * 1024;
    private static final int MAX_HEADERS = 32;

    private final PartScanner scanner;
    private final FormLimits limits;
    private int count;
    private boolean ended;

    /**
     * One part.
     *
     * @param content readable until the next part is asked for. It fails if the body ends before the part does.
     */
    public record Part(PartHead head, InputStream content) {}

    private Multipart(PartScanner scanner, FormLimits limits) {
        this.scanner = scanner;
        this.limits = limits;
    }

    public static Multipart read(Request request) throws IOException {
        return read(request, FormLimits.DEFAULTS);
    }

    /** Of the limits, only {@code maxFields} and {@code maxParts} apply. */
    public static Multipart read(Request request, FormLimits limits) throws IOException {
        MediaType type = MediaType.of(request.headers())
                .filter(given -> given.essence().equals(FORM_DATA))
                .orElseThrow(() -> MediaType.unsupported(request, FORM_DATA));
        String boundary = type.parameters().getOrDefault("boundary", "");
        if (boundary.isEmpty() || boundary.length() > MAX_BOUNDARY_BYTES) {
            throw new BodyException(
                    Status.BAD_REQUEST, "Content-Type needs a boundary of up to " + MAX_BOUNDARY_BYTES + " characters");
        }
        int bufferBytes = PartScanner.bufferBytes(request.body().length().orElse(Long.MAX_VALUE));
        request.reserve(Math.max(0, bufferBytes - MAX_HEAD_BYTES));
        return new Multipart(new PartScanner(request.body().stream(), boundary, bufferBytes), limits);
    }

    /** Skips what is left of the last part, and waits for the head of the next. Returns null after the last. */
    public @Nullable Part next() throws IOException {
        int number = ++count;
        if (ended || !scanner.nextPart()) {
            ended = true;
            return null;
        }
        limits.checkParts(number);
        return new Part(PartHead.of(readHeaders()), new BulkInputStream() {
            @Override
            protected int readSome(byte[] into, int offset, int length) throws IOException {
                if (number != count) {
                    throw new IOException("the next part has been asked for");
                }
                return scanner.read(into, offset, length);
            }
        });
    }

    private Headers readHeaders() throws IOException {
        Headers.Builder headers = Headers.builder();
        int room = MAX_HEAD_BYTES;
        int fields = 0;
        for (String line = scanner.readLine(room); !"".equals(line); line = scanner.readLine(room)) {
            if (line == null || ++fields > MAX_HEADERS) {
                throw new BodyException(
                        Status.CONTENT_TOO_LARGE,
                        "the head of a part exceeds " + MAX_HEAD_BYTES + " bytes or " + MAX_HEADERS + " fields");
            }
            room -= line.length() + 2;
            int colon = line.indexOf(':');
            try {
                headers.add(line.substring(0, Math.max(0, colon)), line.substring(colon + 1));
            } catch (IllegalArgumentException _) {
                throw new BodyException(Status.BAD_REQUEST, "a part has the malformed header " + Log.quote(line));
            }
        }
        scanner.beginContent();
        return headers.build();
    }

    /** The most that a body within the limits can have besides the heads and content of its parts. */
    static long maxFramingBytes(FormLimits limits) {
        int delimiter = "\r\n----\r\n".length() + MAX_BOUNDARY_BYTES + PartScanner.MAX_PADDING_BYTES;
        return (limits.maxFields() + 1L) * delimiter + 2L * PartScanner.MAX_IGNORED_BYTES;
    }
}
