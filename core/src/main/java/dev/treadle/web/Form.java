package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.HttpException;
import dev.treadle.http.Query;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A form that has been read whole, URL-encoded or multipart. Its temporary files are removed when its request ends, or
 * when it is closed. To take large files as they arrive, with no copy on disk, use {@link Multipart}.
 *
 * {@snippet :
 * Form form = Form.read(request);
 * form.file("photo").orElseThrow().moveTo(photos.resolve(UUID.randomUUID().toString()));
 * }
 */
public final class Form implements AutoCloseable {
    static final Log LOG = new Log("dev.treadle.web");
    static final String URL_ENCODED = "application/x-www-form-urlencoded";

    /** A form can hold this much without counting against the server's {@code maxBufferedBytes}. */
    static final int FREE_BYTES = 16 * 1024;

    private final Set<String> names;
    private final Function<String, List<String>> values;
    private final List<Upload> uploads;

    Form(Set<String> names, Function<String, List<String>> values, List<Upload> uploads) {
        this.names = Collections.unmodifiableSet(names);
        this.values = values;
        this.uploads = List.copyOf(uploads);
    }

    /** {@link #read(Request, FormLimits)} with the default limits. */
    public static Form read(Request request) throws IOException {
        return read(request, FormLimits.DEFAULTS);
    }

    /** Reads a request's body. Let a failure propagate: it is the 400, 413 or 415 that says what is wrong. */
    public static Form read(Request request, FormLimits limits) throws IOException {
        // Whatever the charset says, escapes are UTF-8: WHATWG URL §5.1.
        return read(request, limits, StandardCharsets.UTF_8);
    }

    /** {@link #read(Request, FormLimits)} for a page that is known to URL-encode its forms in another charset. */
    public static Form read(Request request, FormLimits limits, Charset charset) throws IOException {
        MediaType type = MediaType.of(request.headers()).orElse(null);
        if (type != null && type.essence().equals(Multipart.FORM_DATA)) {
            return new FormCollector(request, limits, false).collect();
        }
        if (type == null || !type.essence().equals(URL_ENCODED)) {
            throw MediaType.unsupported(request, URL_ENCODED + " or " + Multipart.FORM_DATA);
        }
        byte[] bytes = readWithin(request.body(), limits);
        long fields = bytes.length == 0 ? 0 : 1;
        for (int i = 0; i < bytes.length - 1; i++) {
            fields += bytes[i] == '&' ? 1 : 0;
        }
        limits.checkCount(fields);
        String text = PercentEncoding.escapeInvisible(bytes, 0, bytes.length);
        if (text.length() > FREE_BYTES) {
            request.reserve(text.length()); // The body is counted already, but not this copy of it.
        }
        Query query = new Query(text, "form field", charset);
        return new Form(query.names(), query::all, List.of());
    }

    /** Reads a multipart form with no part decoded or left out: text fields and empty file inputs are uploads too. */
    public static List<Upload> readParts(Request request, FormLimits limits) throws IOException {
        return new FormCollector(request, limits, true).collect().files();
    }

    private static byte[] readWithin(Body body, FormLimits limits) throws IOException {
        limits.checkSize(body.length().orElse(0));
        if (body.length().isPresent() || body.isRepeatable()) {
            byte[] bytes = body.bytes();
            limits.checkSize(bytes.length);
            return bytes;
        }
        return body.decoded(in -> new BulkInputStream() {
                    private long total;

                    @Override
                    protected int readSome(byte[] into, int offset, int length) throws IOException {
                        int count = in.read(into, offset, length);
                        total += Math.max(0, count);
                        limits.checkSize(total);
                        return count;
                    }
                })
                .bytes();
    }

    /** Makes a form for a client to send. */
    public static FormBuilder builder() {
        return new FormBuilder();
    }

    /** The first value of a text field. */
    public Optional<String> field(String name) {
        return fields(name).stream().findFirst();
    }

    /** The first value of a text field. If there is none, the reply is a 400 that names it. */
    public String requiredField(String name) {
        return field(name).orElseThrow(() -> missing("form field", name));
    }

    /** Every value of a text field, in order. */
    public List<String> fields(String name) {
        return values.apply(name);
    }

    /** The names of the text fields, in order of first use. */
    public Set<String> names() {
        return names;
    }

    /** The first file of a field. An input that the user left empty has none. */
    public Optional<Upload> file(String name) {
        return files(name).stream().findFirst();
    }

    /** The first file of a field. If there is none, the reply is a 400 that names it. */
    public Upload requiredFile(String name) {
        return file(name).orElseThrow(() -> missing("file", name));
    }

    public List<Upload> files(String name) {
        return uploads.stream()
                .filter(upload -> upload.head().name().equals(name))
                .toList();
    }

    /** Every file, in order. */
    public List<Upload> files() {
        return uploads;
    }

    private static HttpException missing(String kind, String name) {
        return new HttpException(Status.BAD_REQUEST, kind + " " + Log.quote(name) + " is missing");
    }

    /** Removes the temporary files now. */
    @Override
    public void close() {
        uploads.forEach(Upload::discard);
    }
}
