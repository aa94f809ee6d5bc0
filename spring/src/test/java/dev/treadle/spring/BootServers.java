package dev.treadle.spring;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.servlet.context.AnnotationConfigServletWebServerApplicationContext;
import org.springframework.boot.web.servlet.ServletRegistrationBean;

/** Starts Boot's server auto-configuration around one servlet, on loopback, and closes it after the test. */
final class BootServers implements BeforeEachCallback, AfterEachCallback {
    /** What it returns is the reply's text. */
    interface Page {
        Object render(HttpServletRequest request, HttpServletResponse response) throws Exception;
    }

    record Answer(int status, List<String> headers, String body) {
        List<String> header(String name) {
            return headers.stream()
                    .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
                    .map(line -> line.substring(name.length() + 1).strip())
                    .toList();
        }

        String cookie() {
            return "Cookie: " + header("Set-Cookie").getFirst().replaceFirst(";.*", "");
        }
    }

    record Running(AnnotationConfigServletWebServerApplicationContext context) {
        TreadleWebServer web() {
            return (TreadleWebServer) context.getWebServer();
        }

        int port() {
            return web().getPort();
        }

        Answer get(String target, String... headers) throws IOException {
            return send(connect(port()), "GET " + target, "", headers);
        }

        Answer post(String type, String body) throws IOException {
            return send(connect(port()), "POST /", body, "Content-Type: " + type, "Content-Length: " + body.length());
        }
    }

    static final Page HELLO = (_, _) -> "hello";

    private final List<Running> started = new ArrayList<>();
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();
    private final Logger logger = (Logger) LoggerFactory.getLogger(TreadleWebServer.class);

    @Override
    public void beforeEach(ExtensionContext test) {
        logger.getLoggerContext().getLogger(Logger.ROOT_LOGGER_NAME).setLevel(ch.qos.logback.classic.Level.WARN);
        logger.setLevel(ch.qos.logback.classic.Level.INFO);
        logger.setAdditive(false);
        logger.addAppender(log);
        log.start();
    }

    @Override
    public void afterEach(ExtensionContext test) {
        started.forEach(running -> running.context().close());
        logger.detachAppender(log);
        logger.setAdditive(true);
        logger.setLevel(null);
    }

    List<String> log() {
        synchronized (log) {
            return log.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
        }
    }

    Running start(Page page, String... properties) {
        return start(_ -> {}, page, properties);
    }

    Running start(Consumer<AnnotationConfigServletWebServerApplicationContext> setUp, Page page, String... properties) {
        var context = new AnnotationConfigServletWebServerApplicationContext();
        TestPropertyValues.of("server.address=127.0.0.1", "server.port=0")
                .and(properties)
                .applyTo(context);
        ConfigurationPropertySources.attach(context.getEnvironment());
        context.register(TreadleServerAutoConfiguration.class, SslAutoConfiguration.class);
        context.registerBean(
                "page", ServletRegistrationBean.class, () -> new ServletRegistrationBean<>(servlet(page), "/*"));
        setUp.accept(context);
        context.refresh();
        started.add(new Running(context));
        return started.getLast();
    }

    /** For {@link #start}, as an application would declare it. */
    static Consumer<AnnotationConfigServletWebServerApplicationContext> customizing(
            Consumer<TreadleServletWebServerFactory> change) {
        return context -> context.registerBean(Customizer.class, () -> new Customizer(change));
    }

    private record Customizer(Consumer<TreadleServletWebServerFactory> change)
            implements WebServerFactoryCustomizer<TreadleServletWebServerFactory> {
        @Override
        public void customize(TreadleServletWebServerFactory factory) {
            change.accept(factory);
        }
    }

    private static HttpServlet servlet(Page page) {
        return new HttpServlet() {
            @Override
            protected void service(HttpServletRequest request, HttpServletResponse response)
                    throws ServletException, IOException {
                Object text;
                try {
                    text = page.render(request, response);
                } catch (IOException | RuntimeException e) {
                    throw e;
                } catch (Exception e) {
                    throw new ServletException(e);
                }
                if (text != null) {
                    response.getWriter().print(text);
                }
            }
        };
    }

    static Socket connect(int port) throws IOException {
        return new Socket(InetAddress.ofLiteral("127.0.0.1"), port);
    }

    /** In HTTP/1.0, whose reply is never chunked and ends with the connection. Each byte of it becomes a character. */
    static Answer send(Socket socket, String methodAndTarget, String body, String... headers) throws IOException {
        try (socket) {
            socket.setSoTimeout(30_000);
            List<String> head = new ArrayList<>(List.of(methodAndTarget + " HTTP/1.0"));
            head.addAll(List.of(headers));
            if (head.stream().noneMatch(line -> line.startsWith("Host:"))) {
                head.add("Host: inner:8080");
            }
            socket.getOutputStream()
                    .write((String.join("\r\n", head) + "\r\n\r\n" + body).getBytes(StandardCharsets.ISO_8859_1));
            String[] reply = new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1)
                    .split("\r\n\r\n", 2);
            if (reply.length < 2) {
                throw new EOFException("no reply");
            }
            return new Answer(
                    Integer.parseInt(reply[0].substring(9, 12)),
                    reply[0].lines().skip(1).toList(),
                    reply[1]);
        }
    }
}
