package shop.raw;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpSessionBindingEvent;
import jakarta.servlet.http.HttpSessionBindingListener;
import java.io.IOException;
import java.util.Map;
import shop.Events;

final class SessionProbes {
    private SessionProbes() {}

    static void addTo(Map<String, Probe> probes, Events events) {
        probes.put("/session", (request, response) -> {
            var facts = new Facts();
            for (String step : request.getParameterValues("do")) {
                facts.attempt(step, () -> perform(step, request, response, events));
            }
            HttpSession session = request.getSession(false);
            facts.add("requested", () -> request.getRequestedSessionId() != null)
                    .add("valid", request::isRequestedSessionIdValid)
                    .add("fromCookie", request::isRequestedSessionIdFromCookie)
                    .add("fromUrl", request::isRequestedSessionIdFromURL)
                    .add("session", () -> session != null);
            if (session != null) {
                facts.add("new", session::isNew)
                        .add("timeout", session::getMaxInactiveInterval)
                        .add("names", session::getAttributeNames);
            }
            facts.send(response);
        });
        probes.put("/session-links", (request, response) -> {
            request.getSession();
            new Facts()
                    .add("link", () -> response.encodeURL(request.getContextPath() + "/next?a=1#top"))
                    .add("foreignLink", () -> response.encodeRedirectURL("http://other.test/"))
                    .send(response);
        });
    }

    private static void perform(String step, HttpServletRequest request, HttpServletResponse response, Events events)
            throws IOException {
        switch (step) {
            case "look" -> {}
            case "create" -> request.getSession().setAttribute("kept", 1);
            case "change" -> request.changeSessionId();
            case "flush" -> response.flushBuffer();
            case "reset" -> response.reset();
            case "shorten" -> request.getSession().setMaxInactiveInterval(1);
            case "invalidate" -> request.getSession().invalidate();
            case "use-invalid" -> {
                HttpSession session = request.getSession();
                session.invalidate();
                session.getAttribute("kept");
            }
            case "bind" ->
                request.getSession().setAttribute("bound", new HttpSessionBindingListener() {
                    @Override
                    public void valueUnbound(HttpSessionBindingEvent event) {
                        events.add("unbound " + event.getName());
                    }
                });
            default -> throw new IllegalArgumentException(step);
        }
    }
}
