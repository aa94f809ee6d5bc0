package shop.raw;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import shop.Events;

/** Servlets beside Spring's own. {@code /raw/NAME} runs the probe of that name, and any other path describes itself. */
@Configuration
class RawServlets {
    @Bean
    ServletRegistrationBean<HttpServlet> probes(Events events) {
        var probes = new HashMap<String, Probe>();
        RequestProbes.addTo(probes);
        ResponseProbes.addTo(probes);
        SessionProbes.addTo(probes, events);
        DispatchProbes.addTo(probes);
        AsyncProbes.addTo(probes, events);
        var registration = new ServletRegistrationBean<HttpServlet>(new Prober(probes), "/raw/*", "/exact", "*.do");
        registration.setMultipartConfig(new MultipartConfigElement("", 1000, 5000, 100));
        return registration;
    }

    /** Leaves HEAD, OPTIONS and the rest to {@link HttpServlet}. */
    @Bean
    ServletRegistrationBean<HttpServlet> getOnly() {
        var servlet = new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.getWriter().write("only GET");
            }
        };
        return new ServletRegistrationBean<>(servlet, "/get-only");
    }

    /** Notes each dispatch that reaches a probe which reports it. */
    @Bean
    FilterRegistrationBean<Filter> witness() {
        var registration = new FilterRegistrationBean<Filter>((request, response, chain) -> {
            request.setAttribute("witness", request.getDispatcherType());
            chain.doFilter(request, response);
        });
        registration.addUrlPatterns("/raw/describe", "/raw/gone");
        registration.setDispatcherTypes(EnumSet.allOf(DispatcherType.class));
        return registration;
    }

    private static final class Prober extends HttpServlet {
        private final transient Map<String, Probe> probes;

        Prober(Map<String, Probe> probes) {
            this.probes = probes;
        }

        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response)
                throws ServletException, IOException {
            Object path = request.getDispatcherType() == DispatcherType.INCLUDE
                    ? request.getAttribute(RequestDispatcher.INCLUDE_PATH_INFO)
                    : request.getPathInfo();
            // Spring Security's wrapper would answer some calls in place of the container.
            while (request.getDispatcherType() == DispatcherType.REQUEST
                    && response instanceof HttpServletResponseWrapper wrapper) {
                response = (HttpServletResponse) wrapper.getResponse();
            }
            try {
                probes.getOrDefault(path, RequestProbes::paths).run(request, response);
            } catch (ServletException | IOException | RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new ServletException(e);
            }
        }
    }
}
