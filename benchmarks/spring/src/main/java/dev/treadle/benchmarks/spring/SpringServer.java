package dev.treadle.benchmarks.spring;

import dev.treadle.benchmarks.common.Work;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;

/** Runs on whichever web server is on the class path, with Boot's default filters. */
@SpringBootApplication(proxyBeanMethods = false)
public final class SpringServer {
    private SpringServer() {}

    public static void main(String[] args) {
        SpringApplication.run(SpringServer.class, "--server.address=" + Work.HOST, "--server.port=" + args[0]);
    }

    @Bean
    ServletRegistrationBean<HttpServlet> bareServlet() {
        return new ServletRegistrationBean<>(new Hello(), "/servlet");
    }

    private static final class Hello extends HttpServlet {
        private static final long serialVersionUID = 1L;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.setContentType(Work.CONTENT_TYPE);
            response.getOutputStream().write(Work.HELLO.getBytes(StandardCharsets.UTF_8));
        }
    }
}
