package shop.raw;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Buffering, commit, charsets and headers. */
final class ResponseProbes {
    private ResponseProbes() {}

    static void addTo(Map<String, Probe> probes) {
        buffering(probes);
        charsets(probes);
        headers(probes);
        endings(probes);
    }

    private static void buffering(Map<String, Probe> probes) {
        probes.put("/fill", (request, response) -> {
            if (request.getParameter("buffer") instanceof String size) response.setBufferSize(Integer.parseInt(size));
            response.setContentType("text/plain");
            String text = "a".repeat(Integer.parseInt(request.getParameter("size")));
            if (request.getParameter("writer") != null) response.getWriter().write(text);
            else response.getOutputStream().print(text);
            response.setHeader("X-Late", "in time");
        });
        probes.put("/committed", (_, response) -> {
            var facts = new Facts().add("size", response::getBufferSize).add("before", response::isCommitted);
            response.getOutputStream().print("start\n");
            facts.attempt("resize", () -> response.setBufferSize(100));
            response.flushBuffer();
            response.setStatus(500);
            response.setHeader("X-Late", "too late");
            response.setContentType("text/late");
            response.addCookie(new Cookie("late", "1"));
            facts.add("after", response::isCommitted)
                    .add("status", response::getStatus)
                    .add("header", () -> response.getHeader("X-Late"))
                    .attempt("reset", response::reset)
                    .attempt("resetBuffer", response::resetBuffer)
                    .attempt("sendError", () -> response.sendError(500))
                    .attempt("sendRedirect", () -> response.sendRedirect("/"))
                    .attempt("writer", response::getWriter)
                    .send(response);
        });
        probes.put("/reset", (request, response) -> {
            response.setStatus(202);
            response.setHeader("X-Early", "1");
            response.setContentType("text/html;charset=UTF-16");
            response.getWriter().write("dropped");
            if (request.getParameter("all") != null) response.reset();
            else response.resetBuffer();
            new Facts().add("charset", response::getCharacterEncoding).send(response);
        });
        probes.put("/length", (request, response) -> {
            response.setContentLength(Integer.parseInt(request.getParameter("declared")));
            response.getOutputStream().print("0123456789");
            response.setHeader("X-Late", "in time");
        });
        probes.put("/close", (_, response) -> {
            response.getWriter().write("before");
            response.getWriter().close();
            response.setHeader("X-Late", "too late");
            response.getWriter().write("after");
        });
        probes.put("/trailers", (_, response) -> {
            response.setTrailerFields(() -> Map.of("x-sum", "7"));
            response.getWriter().write("body");
        });
    }

    /** Each parameter is a call to make, in order. */
    private static void charsets(Map<String, Probe> probes) {
        probes.put("/charset", (request, response) -> {
            for (String step : request.getParameterValues("do")) {
                String[] call = step.split(":", 2);
                String argument = call.length > 1 ? call[1] : null;
                switch (call[0]) {
                    case "type" -> response.setContentType(argument);
                    case "header" -> response.setHeader("content-type", argument);
                    case "charset" -> response.setCharacterEncoding(argument);
                    case "locale" -> response.setLocale(Locale.forLanguageTag(argument));
                    case "writer" -> response.getWriter().write("é€😀\n");
                    default -> throw new IllegalArgumentException(step);
                }
            }
            new Facts()
                    .add("type", response::getContentType)
                    .add("charset", response::getCharacterEncoding)
                    .send(response);
        });
        probes.put("/split-surrogate", (_, response) -> {
            response.setContentType("text/plain;charset=UTF-8");
            for (char each : "a😀b".toCharArray()) response.getWriter().write(each);
        });
    }

    private static void headers(Map<String, Probe> probes) {
        probes.put("/set-headers", (_, response) -> {
            response.addHeader("X-Many", "1");
            response.addHeader("x-many", "2");
            response.addHeader("X-One", "1");
            response.setHeader("X-ONE", "2");
            response.setHeader("X-Removed", "1");
            response.setHeader("X-Removed", null);
            response.addHeader("X-Null", null);
            response.setHeader("X-Empty", "");
            response.setIntHeader("X-Int", -7);
            response.setDateHeader("X-When", 1_700_000_000_999L);
            response.setContentType("text/plain");
            new Facts()
                    .add("many", () -> response.getHeaders("X-MANY"))
                    .add("contains", () -> response.containsHeader("x-one"))
                    .add("containsType", () -> response.containsHeader("Content-Type"))
                    .add("type", () -> response.getHeader("Content-Type"))
                    .send(response);
        });
        probes.put("/set-header", (request, response) -> {
            response.setHeader(request.getParameter("name"), request.getParameter("value"));
            response.getWriter().write("body");
        });
        probes.put("/set-cookies", (_, response) -> {
            var full = new Cookie("full", "1");
            full.setDomain("Shop.Test");
            full.setPath("/raw");
            full.setMaxAge(3600);
            full.setSecure(true);
            full.setHttpOnly(true);
            full.setAttribute("SameSite", "None");
            full.setAttribute("Partitioned", "");
            var gone = new Cookie("gone", "");
            gone.setMaxAge(0);
            List.of(
                            full,
                            gone,
                            new Cookie("plain", "a=b"),
                            new Cookie("quoted", "\"q\""),
                            new Cookie("null", null),
                            new Cookie("strict", "1"))
                    .forEach(response::addCookie);
            new Facts()
                    .attempt("space", () -> response.addCookie(new Cookie("bad", "a b")))
                    .attempt("semicolon", () -> response.addCookie(new Cookie("bad", "a;b")))
                    .send(response);
        });
    }

    private static void endings(Map<String, Probe> probes) {
        probes.put("/status", (request, response) -> {
            response.setStatus(Integer.parseInt(request.getParameter("code")));
            response.setContentType("text/plain");
            response.getWriter().write("body");
        });
        probes.put("/redirect", (request, response) -> {
            response.setHeader("X-Early", "1");
            response.getWriter().write("before");
            if (request.getParameter("keep") != null) response.sendRedirect(request.getParameter("to"), 308, false);
            else response.sendRedirect(request.getParameter("to"));
            response.getWriter().write("after");
            response.setHeader("X-Late", "too late");
        });
        probes.put("/send-error", (request, response) -> {
            response.setHeader("X-Early", "1");
            response.addCookie(new Cookie("early", "1"));
            response.setContentType(request.getParameter("type"));
            response.getWriter().write("before");
            response.sendError(Integer.parseInt(request.getParameter("code")), request.getParameter("message"));
            response.getWriter().write("after");
            response.setHeader("X-Late", "too late");
        });
        probes.put("/throw", (request, response) -> {
            response.setHeader("X-Early", "1");
            response.getWriter().write("before");
            if (request.getParameter("flush") != null) response.flushBuffer();
            String message = "expected failure";
            throw switch (request.getParameter("kind")) {
                case "mapped" -> new ArithmeticException(message);
                case "subclass" -> new ArrayIndexOutOfBoundsException(message);
                case "wrapped" -> new ServletException(message, new ArithmeticException(message));
                case "io" -> new IOException(message);
                default -> new IllegalStateException(message);
            };
        });
    }
}
