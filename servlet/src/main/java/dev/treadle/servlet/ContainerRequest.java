package dev.treadle.servlet;

import dev.treadle.http.Headers;
import dev.treadle.web.MediaType;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestAttributeEvent;
import jakarta.servlet.ServletRequestAttributeListener;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.SessionTrackingMode;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpUpgradeHandler;
import jakarta.servlet.http.Part;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UnsupportedEncodingException;
import java.util.Collection;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A servlet request. It is never recycled, so a thread that keeps it too long cannot see another client's. */
final class ContainerRequest extends RequestHead {
    final Visit visit;
    final Dispatch first;

    /** The innermost. */
    Dispatch dispatch;

    boolean asyncSupported = true;

    private @Nullable Content content;
    private @Nullable String encoding;
    private @Nullable SessionLink link;

    ContainerRequest(Visit visit, Dispatch first) {
        super(visit.received);
        this.visit = visit;
        this.first = first;
        this.dispatch = first;
    }

    void enter(Component<?> component) {
        asyncSupported &= component.isAsyncSupported();
    }

    /** Exchanges the values of these attributes for the request's, unseen by listeners. Null stands for none. */
    void swap(Map<String, @Nullable Object> attributes) {
        attributes.replaceAll((name, value) -> value == null ? values.remove(name) : values.put(name, value));
    }

    @Override
    void changed(Change change, String name, Object value) {
        for (ServletRequestAttributeListener listener : visit.application.listeners.requestAttributes) {
            ServletRequestAttributeEvent event = new ServletRequestAttributeEvent(visit.application, this, name, value);
            switch (change) {
                case ADDED -> listener.attributeAdded(event);
                case REPLACED -> listener.attributeReplaced(event);
                case REMOVED -> listener.attributeRemoved(event);
            }
        }
    }

    @Override
    public ServletContext getServletContext() {
        return visit.application;
    }

    @Override
    public DispatcherType getDispatcherType() {
        return dispatch.type;
    }

    /** Servlet 6.1 §10.9.1: an error page is asked for with GET. */
    @Override
    public String getMethod() {
        return dispatch.inError ? "GET" : received.method();
    }

    @Override
    public String getRequestURI() {
        return dispatch.shown.uri();
    }

    @Override
    public String getContextPath() {
        return dispatch.shown.contextPath();
    }

    @Override
    public String getServletPath() {
        return dispatch.shown.match().servletPath();
    }

    @Override
    public @Nullable String getPathInfo() {
        return dispatch.shown.match().pathInfo();
    }

    @Override
    public @Nullable String getPathTranslated() {
        return visit.application.getRealPath(getPathInfo());
    }

    @Override
    public @Nullable String getQueryString() {
        return dispatch.shown.query();
    }

    @Override
    public HttpServletMapping getHttpServletMapping() {
        return dispatch.shown.match();
    }

    /** The canonical path of what is being served, which in an include is not the one shown. */
    String servedPath() {
        Dispatch at = dispatch;
        while (at.target == null) {
            at = Objects.requireNonNull(at.parent);
        }
        return at.target.match().path();
    }

    @Override
    public @Nullable RequestDispatcher getRequestDispatcher(@Nullable String path) {
        if (path == null || path.startsWith("/")) {
            return visit.application.getRequestDispatcher(path);
        }
        String base = CanonicalPath.escape(servedPath());
        return visit.application.getRequestDispatcher(
                (base.isEmpty() ? "/" : base.substring(0, base.lastIndexOf('/') + 1)) + path);
    }

    private synchronized Content content() {
        if (content == null) {
            content = new Content(visit);
        }
        return content;
    }

    @Override
    public @Nullable String getCharacterEncoding() {
        if (encoding != null) {
            return encoding;
        }
        String declared = MediaType.of(received.headers())
                .map(type -> type.parameters().get("charset"))
                .orElse(null);
        return declared != null ? declared : visit.application.getRequestCharacterEncoding();
    }

    @Override
    public void setCharacterEncoding(@Nullable String name) throws UnsupportedEncodingException {
        if (content == null || !content.hasReader()) {
            encoding = name == null ? null : ContentType.charset(name).name();
        }
    }

    @Override
    public ServletInputStream getInputStream() {
        return content().stream();
    }

    @Override
    public BufferedReader getReader() throws UnsupportedEncodingException {
        return content().reader();
    }

    @Override
    public @Nullable String getParameter(String name) {
        String[] all = getParameterMap().get(name);
        return all == null ? null : all[0];
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(getParameterMap().keySet());
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        String[] all = getParameterMap().get(name);
        return all == null ? null : all.clone();
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        return content().parameters(dispatch);
    }

    @Override
    public Collection<Part> getParts() throws IOException, ServletException {
        return content().parts();
    }

    @Override
    public @Nullable Part getPart(String name) throws IOException, ServletException {
        return getParts().stream()
                .filter(part -> part.getName().equals(name))
                .findFirst()
                .orElse(null);
    }

    @Override
    public boolean isTrailerFieldsReady() {
        return content().trailers() != null;
    }

    @Override
    public Map<String, String> getTrailerFields() {
        Headers trailers = content().trailers();
        if (trailers == null) {
            throw new IllegalStateException("the trailers follow the body, which has not been read to its end");
        }
        Map<String, String> fields = new LinkedHashMap<>();
        trailers.toMap().forEach((name, all) -> fields.put(name, String.join(", ", all)));
        return fields;
    }

    @Override
    public AsyncContext startAsync() {
        Dispatch started = dispatch;
        while (started.type != DispatcherType.ASYNC && started.parent != null) {
            started = started.parent;
        }
        return startAsync(this, visit.response, started.again());
    }

    @Override
    public AsyncContext startAsync(ServletRequest request, ServletResponse response) {
        HttpServletRequest shown = request instanceof HttpServletRequest http ? http : this;
        String path = shown.getServletPath() + Objects.requireNonNullElse(shown.getPathInfo(), "");
        Dispatch again = path.equals(dispatch.shown.match().path())
                ? dispatch.again()
                : asyncDispatchTo(CanonicalPath.escape(path));
        AsyncContext async = startAsync(request, response, again);
        dispatch.kept |= dispatch.type == DispatcherType.FORWARD && dispatch.target != null;
        return async;
    }

    private AsyncContext startAsync(ServletRequest request, ServletResponse response, Dispatch again) {
        if (!asyncSupported) {
            throw new IllegalStateException(
                    "a filter or the servlet of this request is not registered with setAsyncSupported(true)");
        }
        if (visit.isOver()) {
            throw new IllegalStateException("the request has ended");
        }
        Async async = Objects.requireNonNullElseGet(visit.async, () -> new Async(visit));
        async.open(request, response, again);
        visit.async = async;
        return async;
    }

    Dispatch asyncDispatchTo(String path) {
        Target target = visit.application.target(path);
        if (target == null) {
            throw new IllegalArgumentException("the path of the dispatch leads outside the application");
        }
        return first.then(DispatcherType.ASYNC, target.match().servlet(), target);
    }

    @Override
    public boolean isAsyncStarted() {
        Async async = visit.async;
        return async != null && async.isStarted();
    }

    @Override
    public boolean isAsyncSupported() {
        return asyncSupported;
    }

    @Override
    public Async getAsyncContext() {
        Async async = visit.async;
        if (async == null || !async.isOpen()) {
            throw new IllegalStateException("the request is not asynchronous: call startAsync first");
        }
        return async;
    }

    @Override
    public <T extends HttpUpgradeHandler> T upgrade(Class<T> type) throws ServletException {
        T handler = Registry.create(type);
        visit.upgrade = handler;
        visit.response.setStatus(HttpServletResponse.SC_SWITCHING_PROTOCOLS);
        return handler;
    }

    synchronized SessionLink link() {
        if (link == null) {
            link = new SessionLink(visit);
        }
        return link;
    }

    /** Any request that names a session keeps it alive, whether or not it asks for it. */
    void leaveSession() {
        if (link != null || visit.application.sessions.count() > 0) {
            link().leave();
        }
    }

    @Override
    public @Nullable HttpSession getSession(boolean create) {
        return link().session(create);
    }

    @Override
    public @Nullable HttpSession getSession() {
        return getSession(true);
    }

    @Override
    public String changeSessionId() {
        return link().changeId();
    }

    @Override
    public @Nullable String getRequestedSessionId() {
        return link().requestedId();
    }

    @Override
    public boolean isRequestedSessionIdValid() {
        return link().isRequestedValid();
    }

    @Override
    public boolean isRequestedSessionIdFromCookie() {
        return link().cameBy(SessionTrackingMode.COOKIE);
    }

    @Override
    public boolean isRequestedSessionIdFromURL() {
        return link().cameBy(SessionTrackingMode.URL);
    }
}
