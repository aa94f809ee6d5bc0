package shop.raw;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Forward and include, and what the target of any dispatch sees. */
final class DispatchProbes {
    private static final List<String> PATHS =
            List.of("request_uri", "context_path", "servlet_path", "path_info", "query_string", "mapping");
    private static final List<String> ERRORS = List.of(
            "request_uri",
            "query_string",
            "method",
            "status_code",
            "message",
            "exception",
            "exception_type",
            "servlet_name");

    private DispatchProbes() {}

    static void addTo(Map<String, Probe> probes) {
        for (String name : List.of("/describe", "/gone", "/arithmetic", "/index"))
            probes.put(name, DispatchProbes::describe);
        probes.put("/forward", (request, response) -> {
            response.setHeader("X-Early", "1");
            response.getOutputStream().print("before\n");
            request.getRequestDispatcher(target(request)).forward(request, response);
            response.setHeader("X-Late", "too late");
        });
        probes.put(
                "/forward-again",
                (request, response) ->
                        request.getRequestDispatcher("/raw/describe?a=3").forward(request, response));
        probes.put("/forward-late", (request, response) -> {
            response.flushBuffer();
            new Facts()
                    .attempt(
                            "forward",
                            () -> request.getRequestDispatcher("/exact").forward(request, response))
                    .send(response);
        });
        probes.put("/forward-by-name", (request, response) -> {
            if (request.getDispatcherType() == DispatcherType.FORWARD) describe(request, response);
            else request.getServletContext().getNamedDispatcher("probes").forward(request, response);
        });
        probes.put("/include", (request, response) -> {
            response.getOutputStream().print("before\n");
            request.getRequestDispatcher(target(request)).include(request, response);
            new Facts()
                    .add("after", request::getDispatcherType)
                    .add("parametersAfter", () -> RequestProbes.parameters(request))
                    .add("attributeAfter", () -> request.getAttribute(RequestDispatcher.INCLUDE_REQUEST_URI))
                    .send(response);
        });
    }

    static String target(HttpServletRequest request) {
        return request.getHeader("X-Target");
    }

    private static void describe(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.setHeader("X-Target", "reached");
        Facts facts = RequestProbes.paths(request)
                .add("dispatch", request::getDispatcherType)
                .add("method", request::getMethod)
                .add("filtered", () -> request.getAttribute("witness"))
                .add("parameters", () -> RequestProbes.parameters(request));
        for (String kind : List.of("forward", "include", "async", "error")) {
            for (String name : kind.equals("error") ? ERRORS : PATHS) {
                Object value = request.getAttribute("jakarta.servlet." + kind + "." + name);
                if (value == null) continue;
                facts.add(
                        kind + "." + name,
                        () -> value instanceof HttpServletMapping mapping ? RequestProbes.describe(mapping) : value);
            }
        }
        facts.send(response);
    }
}
