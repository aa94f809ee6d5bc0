package dev.treadle.servlet;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.web.StaticFiles;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Pattern;

/** Serves an application's resources through {@link StaticFiles}. */
final class DefaultServlet extends GenericServlet {
    private static final long serialVersionUID = 1L;

    /** It would be served as its source. */
    private static final Pattern JSP = Pattern.compile("(?is).*\\.jspx?");

    private final transient List<StaticFiles> roots;

    DefaultServlet(List<StaticFiles> roots) {
        this.roots = roots;
    }

    @Override
    public void service(ServletRequest wrapped, ServletResponse reply) throws IOException, ServletException {
        HttpServletResponse response = (HttpServletResponse) reply;
        ContainerRequest request = Visit.of(wrapped).request;
        String path = request.servedPath();
        DispatcherType type = request.getDispatcherType();
        boolean hidden = JSP.matcher(path).matches();
        if (hidden && !path.equals(request.first.shown.match().path())) {
            throw new ServletException("Treadle has no JSP, which " + CanonicalPath.escape(path)
                    + " needs: use a template engine such as Thymeleaf");
        }
        // Only a reply that is all the file's own can be conditional or partial.
        boolean whole = type != DispatcherType.INCLUDE && type != DispatcherType.ERROR;
        String method = type == DispatcherType.REQUEST ? request.getMethod() : "GET";
        Request asked = Request.of(
                        method.equals("HEAD") ? method : "GET", CanonicalPath.escape(path.isEmpty() ? "/" : path))
                .withHeaders(whole ? Bridge.request(request).headers() : Headers.EMPTY);
        for (StaticFiles root : hidden ? List.<StaticFiles>of() : roots) {
            try (Response found = root.handle(asked)) {
                if (found.status() == Status.NOT_FOUND) {
                    continue;
                }
                if (method.equals("GET") || method.equals("HEAD")) {
                    copy(found, path, whole, request, response);
                } else {
                    response.setHeader("Allow", "GET, HEAD, OPTIONS");
                    if (!method.equals("OPTIONS")) {
                        response.sendError(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
                    }
                }
                return;
            }
        }
        if (type == DispatcherType.INCLUDE) {
            throw new FileNotFoundException("there is no resource to include at " + CanonicalPath.escape(path));
        }
        response.sendError(type == DispatcherType.ERROR ? response.getStatus() : HttpServletResponse.SC_NOT_FOUND);
    }

    private void copy(
            Response found, String path, boolean whole, ContainerRequest request, HttpServletResponse response)
            throws IOException {
        if (whole) {
            response.setStatus(found.status().code());
            Headers own = found.headers();
            (response.containsHeader("Cache-Control") ? own.without("Cache-Control") : own)
                    .forEach(response::setHeader);
            String query = request.getQueryString();
            if (query != null) {
                found.header("Location").ifPresent(folder -> response.setHeader("Location", folder + "?" + query));
            }
        }
        if (found.status().isSuccess()) {
            String type = getServletContext().getMimeType(path);
            response.setContentType(
                    type != null ? type : found.header("Content-Type").orElse(null));
        }
        OutputStream out;
        try {
            out = response.getOutputStream();
        } catch (IllegalStateException _) {
            // A page that includes the file has taken the writer.
            new InputStreamReader(found.body().stream(), ContentType.charset(response.getCharacterEncoding()))
                    .transferTo(response.getWriter());
            return;
        }
        if (found.status() != Status.NOT_MODIFIED) {
            found.body().length().ifPresent(response::setContentLengthLong);
        }
        if (!request.getMethod().equals("HEAD") || !whole) {
            found.body().writeTo(out);
        }
    }
}
