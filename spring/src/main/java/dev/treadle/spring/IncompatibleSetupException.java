package dev.treadle.spring;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The application has something that cannot work with Treadle. */
final class IncompatibleSetupException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String action;

    private IncompatibleSetupException(String problem, String action) {
        super(problem + " " + action);
        this.problem = problem;
        this.action = action;
    }

    static void check(Environment environment, @Nullable ClassLoader loader) {
        if (environment.getProperty("spring.mvc.view.suffix", "").strip().matches("(?i).*\\.jspx?")
                || (ClassUtils.isPresent("org.apache.jasper.servlet.JspServlet", loader)
                        && environment.getProperty("server.servlet.jsp.registered", Boolean.class, true))) {
            throw new IncompatibleSetupException(
                    "The application uses JSP, which Treadle does not have.",
                    "Move its views to a template engine such as Thymeleaf, and remove Jasper and spring.mvc.view.suffix."
                            + " If Jasper is there for another purpose, set server.servlet.jsp.registered=false.");
        }
        checkAbsent("Tomcat", "org.springframework.boot.tomcat.TomcatWebServer", loader);
        checkAbsent("Jetty", "org.springframework.boot.jetty.JettyWebServer", loader);
    }

    private static void checkAbsent(String server, String className, @Nullable ClassLoader loader) {
        if (ClassUtils.isPresent(className, loader)) {
            throw new IncompatibleSetupException(
                    "Both Treadle and " + server + " are on the class path.",
                    "Exclude org.springframework.boot:spring-boot-starter-" + server.toLowerCase(Locale.ROOT)
                            + " from each dependency that brings it, such as spring-boot-starter-webmvc and spring-boot-starter-websocket.");
        }
    }

    /** Has Boot print the problem and the action, in place of a stack trace. */
    static final class Analyzer extends AbstractFailureAnalyzer<IncompatibleSetupException> {
        @Override
        protected FailureAnalysis analyze(Throwable root, IncompatibleSetupException cause) {
            return new FailureAnalysis(cause.problem, cause.action, cause);
        }
    }
}
