package dev.treadle.servlet;

import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import dev.treadle.http.Version;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.SessionTrackingMode;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UnsupportedEncodingException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A servlet response: its content, and the ways in which it can end. */
final class ContainerResponse extends ResponseHead {
    private static final Pattern HAS_SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:");

    /** They describe content that an error has replaced. */
    private static final List<String> OF_CONTENT =
            List.of("Content-Encoding", "Content-Range", "ETag", "Last-Modified");

    final Output output;

    private final Visit visit;
    private boolean streaming;
    private @Nullable PrintWriter writer;
    private @Nullable Supplier<Map<String, String>> trailers;
    private @Nullable Response replacement;
    private boolean error;
    private @Nullable String errorMessage;

    ContainerResponse(Visit visit) {
        super(visit.application);
        this.visit = visit;
        this.output = new Output(visit, this);
    }

    @Override
    public ServletOutputStream getOutputStream() {
        if (writer != null) {
            throw new IllegalStateException("getWriter was called already");
        }
        streaming = true;
        return output;
    }

    @Override
    public PrintWriter getWriter() throws UnsupportedEncodingException {
        if (streaming) {
            throw new IllegalStateException("getOutputStream was called already");
        }
        if (writer == null) {
            writer = new TextOutput(output, contentType.fix(application)).printer();
        }
        return writer;
    }

    @Override
    public void setBufferSize(int bytes) {
        output.capacity(bytes);
    }

    @Override
    public int getBufferSize() {
        return output.capacity();
    }

    @Override
    public void flushBuffer() throws IOException {
        output.flush();
    }

    @Override
    public boolean isCommitted() {
        return output.isCommitted();
    }

    private void checkUncommitted(String action) {
        if (isCommitted()) {
            throw new IllegalStateException("cannot " + action + " once the response is committed");
        }
    }

    @Override
    public void resetBuffer() {
        checkUncommitted("reset the buffer");
        output.reset();
    }

    @Override
    public void reset() {
        if (includes == 0) {
            resetBuffer();
            resetHead();
            forgetContent();
            visit.request.link().repeatCookie();
        }
    }

    private void forgetContent() {
        streaming = false;
        writer = null;
        trailers = null;
        length = -1;
        contentType.release();
    }

    @Override
    public void sendError(int code) throws IOException {
        sendError(code, null);
    }

    /** The error page runs when the filters have returned. */
    @Override
    public void sendError(int code, @Nullable String message) throws IOException {
        if (includes > 0) {
            return;
        }
        checkUncommitted("send an error");
        if (code == Status.EARLY_HINTS.code()) {
            visit.exchange.inform(Status.EARLY_HINTS, headers(false)); // Servlet 6.1 has no other way to ask for it.
            return;
        }
        status = code;
        error = true;
        errorMessage = message;
        output.reset();
        output.seal();
    }

    @Override
    public void sendRedirect(String location, int code, boolean clearBuffer) {
        if (includes > 0) {
            return;
        }
        checkUncommitted("redirect");
        if (clearBuffer) {
            output.reset();
            length = -1;
        }
        String target = application.settings.relativeRedirects ? location : absolute(location);
        setHeader(
                "Location",
                Response.redirect(Status.FOUND, target).header("Location").orElseThrow());
        status = code;
        output.seal();
    }

    /** RFC 3986 §5.2, but for dot segments, which the client resolves. */
    String absolute(String location) {
        ContainerRequest request = visit.request;
        if (HAS_SCHEME.matcher(location).lookingAt()) {
            return location;
        }
        if (location.startsWith("/")) {
            return (location.startsWith("//") ? request.getScheme() + ":" : request.origin()) + location;
        }
        String path = request.getRequestURI();
        boolean samePath = location.isEmpty() || location.startsWith("?") || location.startsWith("#");
        return request.origin() + (samePath ? path : path.substring(0, path.lastIndexOf('/') + 1)) + location;
    }

    @Override
    public String encodeURL(String url) {
        return application.sessions.modes.contains(SessionTrackingMode.URL)
                ? visit.request.link().encode(url)
                : url;
    }

    @Override
    public String encodeRedirectURL(String url) {
        return encodeURL(url);
    }

    @Override
    public void setTrailerFields(Supplier<Map<String, String>> fields) {
        checkUncommitted("set trailers");
        if (visit.received.version() == Version.HTTP_1_0) {
            throw new IllegalStateException("HTTP/1.0 has no trailers");
        }
        trailers = fields;
    }

    @Override
    public @Nullable Supplier<Map<String, String>> getTrailerFields() {
        return trailers;
    }

    Headers trailers() {
        Map<String, String> fields = trailers == null ? null : trailers.get();
        if (fields == null) {
            return Headers.EMPTY;
        }
        Headers.Builder all = Headers.builder();
        fields.forEach(all::add);
        return all.build();
    }

    Status status() {
        return Status.of(status);
    }

    boolean hasContent() {
        return !visit.received.method().equals("HEAD")
                && status != SC_NO_CONTENT
                && status != SC_RESET_CONTENT
                && status != SC_NOT_MODIFIED;
    }

    boolean hasTrailers() {
        return trailers != null;
    }

    /** The 101 leaves when the filters have returned, however often it is flushed. */
    boolean isSwitching() {
        return status == SC_SWITCHING_PROTOCOLS;
    }

    boolean isEventStream() {
        return contentType.isEventStream();
    }

    boolean hasError() {
        return error;
    }

    @Nullable
    String errorMessage() {
        return errorMessage;
    }

    void clearError() {
        error = false;
        errorMessage = null;
    }

    /**
     * Makes way for an error page, once the output is retracted. Headers such as a challenge, cookies and those of CORS stay.
     *
     * @param plain the server's own reply to a failure, if that is the cause
     */
    void restart(@Nullable Response plain) {
        clearError();
        if (replacement != null) {
            replacement.close();
            replacement = null;
        }
        forgetContent();
        if (plain != null) {
            status = plain.status().code();
            OF_CONTENT.forEach(name -> remove(name, ""));
            plain.headers().forEach((name, _) -> remove(name, ""));
            plain.headers().without("Content-Type").forEach(this::append);
        }
    }

    /** Answers an error that has no page. The message of {@code sendError} is not shown, as it may be an exception's. */
    void writePlain(@Nullable Response plain) {
        if (status >= SC_BAD_REQUEST) {
            remove("Content-Encoding", "");
            replacement = plain != null ? plain : Response.problem(status());
        }
    }

    void replaceWith(Response reply, int shownStatus) {
        checkUncommitted("send another reply");
        replacement = reply;
        status = shownStatus;
        output.reset();
        output.seal();
    }

    void finish() throws IOException {
        if (replacement == null) {
            output.end();
        }
    }

    /** This can take as long as a WebSocket is open, so it comes when the servlet request is over. */
    void sendReplacement() throws IOException {
        Response reply = replacement;
        if (reply != null) {
            Headers.Builder merged = Headers.builder().addAll(reply.headers());
            headers(false).without("Content-Type").forEach((name, value) -> {
                if (!reply.headers().contains(name) || name.equalsIgnoreCase("Set-Cookie")) {
                    merged.add(name, value);
                }
            });
            visit.exchange.send(reply.withHeaders(merged.build()));
        }
    }

    Tunnel switchProtocols() throws IOException {
        String protocol = Objects.requireNonNullElse(
                getHeader("Upgrade"), visit.received.header("Upgrade").orElse(""));
        return visit.exchange.upgrade(
                protocol, headers(false).without("Upgrade").without("Connection"));
    }
}
