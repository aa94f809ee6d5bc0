package dev.treadle.spring;

import dev.treadle.servlet.ContainerBuilder;
import dev.treadle.servlet.websocket.WebSocketInitializer;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.web.error.ErrorPage;
import org.springframework.boot.web.server.WebServerException;
import org.springframework.boot.web.server.servlet.CookieSameSiteSupplier;
import org.springframework.boot.web.server.servlet.DocumentRoot;
import org.springframework.boot.web.server.servlet.ServletContextInitializers;
import org.springframework.boot.web.server.servlet.ServletWebServerSettings;
import org.springframework.boot.web.servlet.ServletContextInitializer;

/** Turns Boot's settings for a servlet container into Treadle's. */
final class ContainerSettings {
    /** As Boot has them on Tomcat. A page that sets only its locale depends on it. */
    private static final List<Locale> UTF_8_LOCALES = List.of(Locale.ENGLISH, Locale.FRENCH, Locale.JAPANESE);

    private ContainerSettings() {}

    static void apply(
            ServletWebServerSettings settings,
            Set<ErrorPage> errorPages,
            ServletContextInitializer[] initializers,
            ContainerBuilder container) {
        container
                .contextPath(settings.getContextPath().toString())
                .defaultServlet(settings.isRegisterDefaultServlet())
                .initializer(new WebSocketInitializer());
        if (settings.getDisplayName() != null) {
            container.displayName(settings.getDisplayName());
        }
        container.documentRoot(documentRoot(settings));
        settings.getMimeMappings()
                .forEach(mapping -> container.mimeType(mapping.getExtension(), mapping.getMimeType()));
        UTF_8_LOCALES.forEach(locale -> container.localeCharset(locale, StandardCharsets.UTF_8));
        settings.getLocaleCharsetMappings().forEach(container::localeCharset);
        errorPages.forEach(page -> add(page, container));
        sessions(settings.getSession(), container);
        sameSite(settings, container);
        for (ServletContextInitializer initializer : ServletContextInitializers.from(settings, initializers)) {
            container.initializer((_, context) -> initializer.onStartup(context));
        }
        container.initializer(
                (_, context) -> settings.getWebListenerClassNames().forEach(context::addListener));
    }

    /** Boot's servers all have one, if only an empty one, and applications count on {@code getRealPath}. */
    private static Path documentRoot(ServletWebServerSettings settings) {
        DocumentRoot root = new DocumentRoot(LogFactory.getLog(TreadleServletWebServerFactory.class));
        root.setDirectory(settings.getDocumentRoot());
        File folder = root.getValidDirectory();
        if (folder != null) {
            return folder.toPath();
        }
        try {
            Path empty = Files.createTempDirectory("treadle-docbase-");
            empty.toFile().deleteOnExit();
            return empty;
        } catch (IOException e) {
            throw new WebServerException("Unable to create a document root in java.io.tmpdir", e);
        }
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

    private static void sameSite(ServletWebServerSettings settings, ContainerBuilder container) {
        List<CookieSameSiteSupplier> suppliers = new ArrayList<>(settings.getCookieSameSiteSuppliers());
        if (suppliers.isEmpty()) {
            return;
        }
        var session = settings.getSession().getCookie();
        if (session.getSameSite() != null) {
            // Even a setting that omits the attribute comes before the suppliers.
            suppliers.addFirst(CookieSameSiteSupplier.of(session.getSameSite())
                    .whenHasName(Objects.requireNonNullElse(session.getName(), "JSESSIONID")));
        }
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
