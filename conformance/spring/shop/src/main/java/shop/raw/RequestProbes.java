package shop.raw;

import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.Part;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What a servlet can learn of a request. */
final class RequestProbes {
    private RequestProbes() {}

    static void addTo(Map<String, Probe> probes) {
        probes.put("/ping", (_, response) -> response.setStatus(204));
        probes.put(
                "/origin",
                (request, response) -> new Facts()
                        .add("url", request::getRequestURL)
                        .add("scheme", request::getScheme)
                        .add("secure", request::isSecure)
                        .add("serverName", request::getServerName)
                        .add(
                                "serverPort",
                                () -> request.getServerPort() == request.getLocalPort()
                                        ? "local"
                                        : request.getServerPort())
                        .add("remoteAddr", request::getRemoteAddr)
                        .add("remoteHost", request::getRemoteHost)
                        .add("localAddr", request::getLocalAddr)
                        .add("contextPath", request::getContextPath)
                        .add("protocol", request::getProtocol)
                        .add("connection", () -> request.getServletConnection().getProtocol())
                        .add("forwardedFor", () -> request.getHeader("X-Forwarded-For"))
                        .add("user", request::getUserPrincipal)
                        .send(response));
        probes.put(
                "/headers",
                (request, response) -> new Facts()
                        .add(
                                "names",
                                () -> Collections.list(request.getHeaderNames()).stream()
                                        .map(name -> name.toLowerCase(Locale.ROOT))
                                        .sorted()
                                        .toList())
                        .add("first", () -> request.getHeader("X-TAG"))
                        .add("all", () -> request.getHeaders("x-tag"))
                        .add("int", () -> request.getIntHeader("x-tag"))
                        .add("date", () -> request.getDateHeader("x-tag"))
                        .add("locales", request::getLocales)
                        .send(response));
        probes.put(
                "/cookies",
                (request, response) -> new Facts()
                        .add(
                                "cookies",
                                () -> request.getCookies() == null
                                        ? null
                                        : Stream.of(request.getCookies())
                                                .map(cookie -> cookie.getName() + ":" + cookie.getValue())
                                                .toList())
                        .send(response));
        probes.put("/parameters", (request, response) -> {
            if (request.getHeader("X-Charset") instanceof String charset) request.setCharacterEncoding(charset);
            String parameters = parameters(request);
            new Facts()
                    .add("parameters", () -> parameters)
                    .add("charset", request::getCharacterEncoding)
                    .add("left", () -> request.getInputStream().readAllBytes().length)
                    .send(response);
        });
        probes.put(
                "/stream",
                (request, response) -> new Facts()
                        .add("length", request::getContentLengthLong)
                        .add("type", request::getContentType)
                        .add("read", () -> request.getInputStream().readAllBytes().length)
                        .add("finished", () -> request.getInputStream().isFinished())
                        .add("reader", request::getReader)
                        .add("parameters", () -> parameters(request))
                        .add("trailersReady", request::isTrailerFieldsReady)
                        .add("trailers", request::getTrailerFields)
                        .send(response));
        probes.put(
                "/reader",
                (request, response) -> new Facts()
                        .attempt("unknownCharset", () -> request.setCharacterEncoding("no-such"))
                        .add("charset", request::getCharacterEncoding)
                        .add("lines", () -> request.getReader().lines().toList())
                        .add("stream", () -> request.getInputStream() != null)
                        .send(response));
        probes.put("/parts", RequestProbes::parts);
        probes.put("/context", (request, response) -> {
            ServletContext context = request.getServletContext();
            new Facts()
                    .add("path", context::getContextPath)
                    .add("name", context::getServletContextName)
                    .add("version", () -> context.getMajorVersion() + "." + context.getMinorVersion())
                    .add("parameter", () -> context.getInitParameter("colour"))
                    .add(
                            "types",
                            () -> Stream.of("a.html", "a.CSS", "a.js", "a.json", "a.svg", "a.wasm", "a.bolt", "a")
                                    .map(context::getMimeType)
                                    .toList())
                    .add("sessionTimeout", context::getSessionTimeout)
                    .add("tracking", () -> new TreeSet<>(context.getEffectiveSessionTrackingModes()))
                    .add("requestCharset", context::getRequestCharacterEncoding)
                    .add("responseCharset", context::getResponseCharacterEncoding)
                    .add(
                            "servlets",
                            () -> new TreeSet<>(
                                    context.getServletRegistrations().keySet()))
                    .add(
                            "mappings",
                            () -> new TreeSet<>(
                                    context.getServletRegistration("probes").getMappings()))
                    .add("tempdir", () -> ((File) context.getAttribute(ServletContext.TEMPDIR)).isDirectory())
                    .add("missingResource", () -> context.getResource("/missing"))
                    .add("relativeResource", () -> context.getResource("missing"))
                    .add("unknownServlet", () -> context.getNamedDispatcher("missing"))
                    .attempt("changeParameters", () -> request.getParameterMap().put("a", new String[0]))
                    .attempt("lateServlet", () -> context.addServlet("late", "Late"))
                    .add(
                            "classLoader",
                            () -> Thread.currentThread().getContextClassLoader().loadClass(Probe.class.getName())
                                    == Probe.class)
                    .send(response);
        });
    }

    static void paths(HttpServletRequest request, HttpServletResponse response) throws IOException {
        paths(request).send(response);
    }

    static Facts paths(HttpServletRequest request) {
        return new Facts()
                .add("uri", request::getRequestURI)
                .add("url", request::getRequestURL)
                .add("contextPath", request::getContextPath)
                .add("servletPath", request::getServletPath)
                .add("pathInfo", request::getPathInfo)
                .add("query", request::getQueryString)
                .add("mapping", () -> describe(request.getHttpServletMapping()));
    }

    static String describe(HttpServletMapping mapping) {
        return mapping.getMappingMatch() + " " + mapping.getPattern() + " " + mapping.getMatchValue() + " "
                + mapping.getServletName();
    }

    static String parameters(HttpServletRequest request) {
        var parameters = new LinkedHashMap<String, List<String>>();
        request.getParameterMap().forEach((name, values) -> parameters.put(name, List.of(values)));
        return parameters.toString();
    }

    private static void parts(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var facts = new Facts().add("parts", () -> {
            var parts = new ArrayList<String>();
            for (Part part : request.getParts()) {
                try (InputStream in = part.getInputStream()) {
                    parts.add(part.getName() + " " + part.getSubmittedFileName() + " " + part.getContentType() + " "
                            + part.getSize() + " " + in.readAllBytes().length + " " + part.getHeaderNames());
                }
            }
            return parts;
        });
        facts.add("missing", () -> request.getPart("missing"))
                .add("parameters", () -> parameters(request))
                .send(response);
    }
}
