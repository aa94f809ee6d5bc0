package dev.treadle.spring;

import dev.treadle.concurrent.Limit;
import dev.treadle.servlet.Bridge;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.util.AntPathMatcher;

/** Makes a request wait for each limit that covers its path, and hold it until the reply has ended. */
final class PathLimits implements Filter {
    private final AntPathMatcher matcher = new AntPathMatcher();
    private final List<Rule> rules = new ArrayList<>();

    private record Rule(List<String> patterns, Limit limit) {}

    PathLimits(Map<String, LimitSettings.OfPath> settings) {
        settings.forEach((name, path) -> rules.add(new Rule(
                path.patterns(),
                Limit.builder(name)
                        .concurrency(path.concurrency())
                        .queue(path.queue())
                        .maxWait(path.maxWait())
                        .build())));
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest http = (HttpServletRequest) request;
        String path = http.getServletPath() + Objects.requireNonNullElse(http.getPathInfo(), "");
        try {
            // Always in one order, so two requests cannot each hold what the other waits for.
            for (Rule rule : rules) {
                if (rule.patterns.stream().anyMatch(pattern -> matcher.match(pattern, path))) {
                    Bridge.request(request).onComplete(rule.limit.acquire()::close);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ServletException(e);
        }
        chain.doFilter(request, response);
    }
}
