package dev.treadle.spring;

import static dev.treadle.spring.BootServers.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.web.server.WebServerException;
import org.springframework.boot.web.server.servlet.context.AnnotationConfigServletWebServerApplicationContext;

class IncompatibleSetupTest {
    @RegisterExtension
    final BootServers servers = new BootServers();

    /** Puts an empty class of this name on the application's class path. */
    private static Consumer<AnnotationConfigServletWebServerApplicationContext> having(String present) {
        return context -> context.setClassLoader(new ClassLoader(IncompatibleSetupTest.class.getClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (!name.equals(present)) {
                    throw new ClassNotFoundException(name);
                }
                byte[] bytes = ClassFile.of().build(ClassDesc.of(name), _ -> {});
                return defineClass(name, bytes, 0, bytes.length);
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"tomcat, tomcat.TomcatWebServer", "jetty, jetty.JettyWebServer"})
    void anotherServerIsToBeExcluded(String starter, String type) {
        Throwable failure = catchThrowable(() -> servers.start(having("org.springframework.boot." + type), HELLO));
        assertThat(new IncompatibleSetupException.Analyzer().analyze(failure).getAction())
                .startsWith("Exclude org.springframework.boot:spring-boot-starter-" + starter + " ");
    }

    @Test
    void jspFailsTheStart() {
        var jasper = having("org.apache.jasper.servlet.JspServlet");
        assertThatException()
                .isThrownBy(() -> servers.start(HELLO, "spring.mvc.view.suffix=.jsp"))
                .withStackTraceContaining("uses JSP");
        assertThatException().isThrownBy(() -> servers.start(jasper, HELLO)).withStackTraceContaining("uses JSP");
        assertThat(servers.start(jasper, HELLO, "server.servlet.jsp.registered=false")
                        .port())
                .isPositive();
    }

    @Test
    void aWarOrAWebXmlFailsTheStart(@TempDir Path folder) throws Exception {
        var factory = new TreadleServletWebServerFactory(0);
        factory.setDocumentRoot(Files.createFile(folder.resolve("shop.war")).toFile());
        assertThatExceptionOfType(WebServerException.class)
                .isThrownBy(factory::getWebServer)
                .withMessageContaining("WAR");
        Files.createFile(Files.createDirectory(folder.resolve("WEB-INF")).resolve("web.xml"));
        factory.setDocumentRoot(folder.toFile());
        assertThatExceptionOfType(WebServerException.class)
                .isThrownBy(factory::getWebServer)
                .withMessageContaining("web.xml");
    }
}
