package dev.treadle.spring;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Attribute;
import dev.treadle.http.Request;
import dev.treadle.servlet.Bridge;
import jakarta.servlet.FilterChain;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.core.Ordered;
import org.springframework.util.AntPathMatcher;
import org.springframework.util.StringUtils;

/**
 * Makes a request wait for each limit that covers its path, and hold it until the reply has ended. It stands in front of the
 * servlet container, so a wait takes no thread of a pool and a refusal costs no error dispatch.
 */
final class PathLimits implements WebServerFactoryCustomizer<TreadleServletWebServerFactory>, Ordered {
    /** After those for the properties, and before an application's. */
    static final int ORDER = 10;

    private static final Attribute<Registration> HELD = Attribute.named("path limits");
    private static final Pattern PARAMETERS = Pattern.compile(";[^/]*");

    private final AntPathMatcher matcher = new AntPathMatcher();
    private final List<Rule> rules = new ArrayList<>();

    private record Rule(List<String> patterns, Limit limit) {}

    PathLimits(Map<String, LimitSettings.OfPath> settings) {
        settings.forEach((name, path) -> rules.add(new Rule(
                path.patterns().stream().map(pattern -> join(segments(pattern))).toList(),
                Limit.builder(name)
                        .concurrency(path.concurrency())
                        .queue(path.queue())
                        .maxWait(path.maxWait())
                        .build())));
    }

    @Override
    public int getOrder() {
        return ORDER;
    }

    @Override
    public void customize(TreadleServletWebServerFactory factory) {
        if (rules.isEmpty()) {
            return;
        }
        factory.addFilter((request, next) -> next.handle(admit(request, factory.getContextPath())));
        factory.addInitializers(context -> {
            FilterRegistration.Dynamic filter = context.addFilter("treadlePathLimits", PathLimits::releaseOnUpgrade);
            filter.setAsyncSupported(true);
            filter.addMappingForUrlPatterns(null, false, "/*");
        });
    }

    private Request admit(Request request, String contextPath) throws InterruptedException {
        if (ProbeLane.carries(request)) {
            return request;
        }
        List<Limit.Permit> permits = new ArrayList<>();
        // Always in one order, so two requests cannot each hold what the other waits for.
        for (Rule rule : covering(request.rawPath(), contextPath)) {
            Limit.Permit permit = rule.limit.acquire();
            request.onComplete(permit::close);
            permits.add(permit);
        }
        return permits.isEmpty() ? request : request.withAttribute(HELD, () -> permits.forEach(Limit.Permit::close));
    }

    private List<Rule> covering(String rawPath, String contextPath) {
        List<String> segments =
                segments(StringUtils.uriDecode(PARAMETERS.matcher(rawPath).replaceAll(""), StandardCharsets.UTF_8));
        // The container resolves dots and Spring MVC does not, so such a path could lead anywhere. No browser sends
        // one.
        if (segments.contains(".") || segments.contains("..")) {
            return rules;
        }
        int root = Math.min(segments(contextPath).size(), segments.size());
        String path = join(segments.subList(root, segments.size()));
        return rules.stream()
                .filter(rule -> rule.patterns.stream().anyMatch(pattern -> matcher.match(pattern, path)))
                .toList();
    }

    private static List<String> segments(String path) {
        return List.of(StringUtils.tokenizeToStringArray(path, "/", false, true));
    }

    private static String join(List<String> segments) {
        return "/" + String.join("/", segments);
    }

    /** A WebSocket counts only for its handshake. The server's maxStreams bounds it from then on. */
    private static void releaseOnUpgrade(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        chain.doFilter(request, response);
        if (response instanceof HttpServletResponse http
                && http.getStatus() == HttpServletResponse.SC_SWITCHING_PROTOCOLS) {
            Bridge.request(request).attribute(HELD).ifPresent(Registration::close);
        }
    }
}
