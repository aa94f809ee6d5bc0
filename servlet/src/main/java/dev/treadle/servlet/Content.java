package dev.treadle.servlet;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.web.Form;
import dev.treadle.web.FormLimits;
import dev.treadle.web.MediaType;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.Part;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request's body, which is read once: as bytes, as text, or as a form whose fields join the query's. Servlet 6.1 §3.1 and §3.2. */
final class Content {
    private static final String URL_ENCODED = "application/x-www-form-urlencoded";
    private static final String MULTIPART = "multipart/form-data";

    private final Visit visit;
    private final Request received;

    // Guarded by this.
    private @Nullable Input input;
    private @Nullable BufferedReader reader;
    private @Nullable List<Part> parts;
    private boolean formRead;

    /** Why the form could not be read, which every later try must hear too. */
    private @Nullable IllegalStateException refusal;

    Content(Visit visit) {
        this.visit = visit;
        this.received = visit.received;
    }

    synchronized ServletInputStream stream() {
        if (reader != null) {
            throw new IllegalStateException("getReader was called already");
        }
        if (input == null) {
            Body body = formRead ? Body.empty() : received.body();
            input = new Input(
                    body::stream,
                    body.length().orElse(-1),
                    visit.application,
                    () -> visit.request.getAsyncContext().callbacks);
        }
        return input;
    }

    synchronized BufferedReader reader() throws UnsupportedEncodingException {
        if (reader == null) {
            if (input != null) {
                throw new IllegalStateException("getInputStream was called already");
            }
            Charset charset = charset(StandardCharsets.ISO_8859_1);
            reader = new BufferedReader(new InputStreamReader(stream(), charset));
        }
        return reader;
    }

    synchronized boolean hasReader() {
        return reader != null;
    }

    private Charset charset(Charset usual) throws UnsupportedEncodingException {
        String name = visit.request.getCharacterEncoding();
        return name == null ? usual : ContentType.charset(name);
    }

    /** Null until the body has been read to its end. */
    @Nullable
    Headers trailers() {
        if (received.version() != Version.HTTP_2 && !received.headers().contains("Transfer-Encoding")) {
            return Headers.EMPTY;
        }
        synchronized (this) {
            if (input != null && !input.isFinished()) {
                return null; // To ask the body would wait for a read that is under way.
            }
        }
        try {
            return received.body().trailers();
        } catch (IllegalStateException _) {
            return null;
        }
    }

    /** The query of a dispatch comes before what the request had. */
    synchronized Map<String, String[]> parameters(Dispatch dispatch) {
        if (dispatch.parameters == null) {
            Map<String, List<String>> all = new LinkedHashMap<>();
            if (dispatch.parent == null) {
                addQuery(received, all);
                addForm(all);
            } else {
                if (dispatch.target != null && dispatch.target.query() != null) {
                    addQuery(Request.get("/?" + dispatch.target.query()), all);
                }
                inherited(dispatch, dispatch.parent).forEach((name, values) -> add(name, Arrays.asList(values), all));
            }
            Map<String, String[]> arrays = LinkedHashMap.newLinkedHashMap(all.size());
            all.forEach((name, values) -> arrays.put(name, values.toArray(String[]::new)));
            dispatch.parameters = Collections.unmodifiableMap(arrays);
        }
        return dispatch.parameters;
    }

    /** An error page must be able to report parameters that cannot be read. */
    private Map<String, String[]> inherited(Dispatch dispatch, Dispatch parent) {
        try {
            return parameters(parent);
        } catch (IllegalStateException e) {
            if (dispatch.type == DispatcherType.ERROR) {
                return Map.of();
            }
            throw e;
        }
    }

    private static void add(String name, List<String> values, Map<String, List<String>> all) {
        all.computeIfAbsent(name, _ -> new ArrayList<>(values.size())).addAll(values);
    }

    private static void addQuery(Request request, Map<String, List<String>> all) {
        if (request.rawQuery().isPresent()) {
            try {
                request.queryParamNames().forEach(name -> add(name, request.queryParams(name), all));
            } catch (HttpException e) {
                throw new IllegalStateException(e.getMessage(), e);
            }
        }
    }

    private void addForm(Map<String, List<String>> all) {
        if (refusal != null) {
            throw refusal;
        }
        try {
            if (isOfType(MULTIPART)
                    && visit.request.dispatch.servlet.multipart() != null
                    && (parts != null || input == null)) {
                addTextParts(all);
            } else if (input == null && received.method().equals("POST") && isOfType(URL_ENCODED)) {
                formRead = true;
                Form form = Form.read(
                        received, visit.application.settings.formLimits, charset(StandardCharsets.ISO_8859_1));
                form.names().forEach(name -> add(name, form.fields(name), all));
            }
        } catch (UnsupportedEncodingException e) {
            throw refuse(new HttpException(Status.UNSUPPORTED_MEDIA_TYPE, "the charset of the form is not known", e));
        } catch (IOException | ServletException | RuntimeException e) {
            throw refuse(e);
        }
    }

    private void addTextParts(Map<String, List<String>> all) throws IOException, ServletException {
        Charset usual = charset(StandardCharsets.UTF_8);
        for (Part part : parts()) {
            if (part instanceof FormPart field && field.getSubmittedFileName() == null) {
                add(field.getName(), List.of(field.text(usual)), all);
            }
        }
    }

    private boolean isOfType(String essence) {
        return MediaType.of(received.headers())
                .filter(type -> type.essence().equals(essence))
                .isPresent();
    }

    /** Spring tells a form that is too large by the words "size" and "limit". */
    private IllegalStateException refuse(Exception cause) {
        if (refusal == null) {
            refusal = new IllegalStateException(
                    (isTooLarge(cause) ? "size limit exceeded: " : "") + cause.getMessage(), cause);
        }
        return refusal;
    }

    private static boolean isTooLarge(Exception cause) {
        return cause instanceof BodyException body && body.status() == Status.CONTENT_TOO_LARGE;
    }

    /** {@code getParts} keeps the unchecked exception for a limit. */
    private static IllegalStateException unlessFromIo(IllegalStateException refusal) throws IOException {
        if (refusal.getCause() instanceof IOException cause && !isTooLarge(cause)) {
            throw cause;
        }
        return refusal;
    }

    synchronized List<Part> parts() throws IOException, ServletException {
        if (parts != null) {
            return parts;
        }
        if (refusal != null) {
            throw unlessFromIo(refusal);
        }
        if (!isOfType(MULTIPART)) {
            throw new ServletException("the request is not " + MULTIPART, MediaType.unsupported(received, MULTIPART));
        }
        ServletEntry servlet = visit.request.dispatch.servlet;
        MultipartConfigElement config = servlet.multipart();
        if (config == null) {
            throw new IllegalStateException("servlet " + servlet.getName() + " has no multipart configuration");
        }
        if (input != null) {
            throw new IllegalStateException("the body was taken as a stream, so it has no parts");
        }
        formRead = true;
        try {
            FormLimits limits = limits(config);
            long length = received.body().length().orElse(0);
            if (length > limits.maxUploadBytes()) {
                throw new BodyException(
                        Status.CONTENT_TOO_LARGE,
                        "the form exceeds " + limits.maxUploadBytes() + " bytes (maxRequestSize): it has " + length);
            }
            parts = Form.readParts(received, limits).stream()
                    .<Part>map(upload -> new FormPart(upload, limits.tempFolder()))
                    .toList();
            return parts;
        } catch (IOException | RuntimeException e) {
            throw unlessFromIo(refuse(e));
        }
    }

    private FormLimits limits(MultipartConfigElement config) throws IOException {
        FormLimits usual = visit.application.settings.formLimits;
        long whole = config.getMaxRequestSize() < 0 ? Long.MAX_VALUE : config.getMaxRequestSize();
        // Cleaners of temporary folders remove one that has long been empty.
        Path folder = Files.createDirectories(
                visit.application.resources.temporaryFolder().resolve(config.getLocation()));
        return usual.withMaxFormBytes(Math.clamp(whole, 1, usual.maxFormBytes()))
                .withSpillBytes(Math.clamp(config.getFileSizeThreshold(), usual.spillBytes(), 1 << 30))
                .withMaxFileBytes(config.getMaxFileSize() < 0 ? Long.MAX_VALUE : config.getMaxFileSize())
                .withMaxUploadBytes(whole)
                .withTempFolder(folder);
    }
}
