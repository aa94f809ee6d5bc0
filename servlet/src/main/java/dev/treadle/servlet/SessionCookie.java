package dev.treadle.servlet;

import jakarta.servlet.SessionCookieConfig;
import jakarta.servlet.http.Cookie;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings of the session cookie. It is {@code HttpOnly} unless told otherwise, and {@code Secure} over TLS. */
final class SessionCookie implements SessionCookieConfig {
    private final Application application;

    /** Only its attributes count. */
    private final Cookie model = new Cookie("model", "");

    private @Nullable String name;

    SessionCookie(Application application) {
        this.application = application;
        model.setHttpOnly(true);
    }

    String name() {
        return name == null ? "JSESSIONID" : name;
    }

    Cookie of(String id, boolean secure) {
        Cookie cookie = new Cookie(name(), id);
        cookie.setPath(
                application.getContextPath().isEmpty() ? "/" : CanonicalPath.escape(application.getContextPath()));
        cookie.setSecure(secure);
        model.getAttributes().forEach(cookie::setAttribute);
        return cookie;
    }

    private Cookie changing() {
        application.checkStarting();
        return model;
    }

    @Override
    public void setName(String newName) {
        application.checkStarting();
        name = new Cookie(newName, "").getName();
    }

    @Override
    public @Nullable String getName() {
        return name;
    }

    @Override
    public void setDomain(String domain) {
        changing().setDomain(domain);
    }

    @Override
    public @Nullable String getDomain() {
        return model.getDomain();
    }

    @Override
    public void setPath(String path) {
        changing().setPath(path);
    }

    @Override
    public @Nullable String getPath() {
        return model.getPath();
    }

    @Override
    @SuppressWarnings("removal")
    public void setComment(String comment) {}

    @Override
    @SuppressWarnings("removal")
    public @Nullable String getComment() {
        return null;
    }

    @Override
    public void setHttpOnly(boolean httpOnly) {
        changing().setHttpOnly(httpOnly);
    }

    @Override
    public boolean isHttpOnly() {
        return model.isHttpOnly();
    }

    @Override
    public void setSecure(boolean secure) {
        changing().setSecure(secure);
    }

    @Override
    public boolean isSecure() {
        return model.getSecure();
    }

    @Override
    public void setMaxAge(int seconds) {
        changing().setMaxAge(seconds);
    }

    @Override
    public int getMaxAge() {
        return model.getMaxAge();
    }

    @Override
    public void setAttribute(String attribute, String value) {
        changing().setAttribute(attribute, value);
    }

    @Override
    public @Nullable String getAttribute(String attribute) {
        return model.getAttribute(attribute);
    }

    @Override
    public Map<String, String> getAttributes() {
        return model.getAttributes();
    }
}
