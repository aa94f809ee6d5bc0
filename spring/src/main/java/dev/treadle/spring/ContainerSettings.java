package dev.treadle.spring;

import dev.treadle.servlet.ContainerBuilder;
import dev.treadle.servlet.ServletContainer;
import dev.treadle.servlet.websocket.WebSocketInitializer;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.web.error.ErrorPage;
import org.springframework.boot.web.server.servlet.CookieSameSiteSupplier;
import org.springframework.boot.web.server.servlet.DocumentRoot;
import org.springframework.boot.web.server.servlet.ServletContextInitializers;
import org.springframework.boot.web.server.servlet.ServletWebServerSettings;
import org.springframework.boot.web.servlet.ServletContextInitializer;

/** Turns Boot's settings for a servlet container into Treadle's. */
final class ContainerSettings {
    private ContainerSettings() {}

    static ContainerBuilder of(
            ServletWebServerSettings settings, Set<ErrorPage> errorPages, ServletContextInitializer... initializers) {
        ContainerBuilder container = ServletContainer.builder()
                .contextPath(settings.getContextPath().toString())
                .defaultServlet(settings.isRegisterDefaultServlet())
                .initializer(new WebSocketInitializer());
        if (settings.getDisplayName() != null) {
            container.displayName(settings.getDisplayName());
        }
        DocumentRoot root = new DocumentRoot(LogFactory.getLog(TreadleServletWebServerFactory.class));
        root.setDirectory(settings.getDocumentRoot());
        File folder = root.getValidDirectory();
        if (folder != null) {
            container.documentRoot(folder.toPath());
        }
        settings.getMimeMappings()
                .forEach(mapping -> container.mimeType(mapping.getExtension(), mapping.getMimeType()));
        settings.getLocaleCharsetMappings().forEach(container::localeCharset);
        errorPages.forEach(page -> add(page, container));
        sessions(settings.getSession(), container);
        sameSite(List.copyOf(settings.getCookieSameSiteSuppliers()), container);
        for (ServletContextInitializer initializer : ServletContextInitializers.from(settings, initializers)) {
            container.initializer((_, context) -> initializer.onStartup(context));
        }
        return container.initializer(
                (_, context) -> settings.getWebListenerClassNames().forEach(context::addListener));
    }

    private static void add(ErrorPage page, ContainerBuilder container) {
        String path = Objects.requireNonNull(page.getPath());
        if (page.getException() != null) {
            container.errorPage(page.getException(), path);
        } else if (page.isGlobal()) {
            container.errorPage(path);
        } else {
            container.errorPage(page.getStatusCode(), path);
        }
    }

    private static void sessions(
            org.springframework.boot.web.server.servlet.Session session, ContainerBuilder container) {
        Duration timeout = session.getTimeout();
        // The Servlet API counts whole minutes.
        int minutes =
                timeout == null || !timeout.isPositive() ? 0 : Math.clamp(timeout.toMinutes(), 1, Integer.MAX_VALUE);
        var sameSite = session.getCookie().getSameSite();
        container.initializer((_, context) -> {
            context.setSessionTimeout(minutes);
            if (sameSite != null && sameSite.attributeValue() != null) {
                context.getSessionCookieConfig().setAttribute("SameSite", sameSite.attributeValue());
            }
        });
        if (session.isPersistent()) {
            container.sessionFile(session.getSessionStoreDirectory()
                    .getValidDirectory(true)
                    .toPath()
                    .resolve("treadle-sessions"));
        }
    }

    private static void sameSite(List<CookieSameSiteSupplier> suppliers, ContainerBuilder container) {
        if (!suppliers.isEmpty()) {
            container.cookieRule(cookie -> {
                if (cookie.getAttribute("SameSite") == null) {
                    suppliers.stream()
                            .map(supplier -> supplier.getSameSite(cookie))
                            .filter(Objects::nonNull)
                            .findFirst()
                            .ifPresent(policy -> cookie.setAttribute("SameSite", policy.attributeValue()));
                }
            });
        }
    }
}
