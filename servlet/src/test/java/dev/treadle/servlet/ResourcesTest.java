package dev.treadle.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourcesTest extends ContainerFixture {
    @TempDir
    Path folder;

    private Path root() {
        return folder.resolve("root");
    }

    @BeforeEach
    void writeFiles() throws IOException {
        for (String name : List.of(
                "a.txt",
                "100%41 b.own",
                "docs/index.html",
                "WEB-INF/secret.txt",
                "page.jsp",
                ".env",
                "../outside.txt")) {
            Path file = root().resolve(name);
            Files.createDirectories(root().resolve(name).getParent());
            Files.writeString(file, "[" + name + "]");
        }
        Path jar = folder.resolve("library.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
            for (String name : List.of("", "a.txt", "lib/", "lib/x.js")) {
                out.putNextEntry(new JarEntry("META-INF/resources/" + name));
                out.write((name.contains(".") ? "jar" : "").getBytes(UTF_8));
            }
        }
        app.documentRoot(root())
                .defaultServlet(true)
                .classLoader(closing(new URLClassLoader(new URL[] {jar.toUri().toURL()})));
    }

    @Test
    void theDocumentRootComesBeforeTheClassPath() throws Exception {
        app.contextPath("/app").mimeType("OWN", "text/own");

        assertThat(get("/app/a.txt").summary()).isEqualTo("200 [a.txt]");
        assertThat(get("/app/lib/x.js").summary()).isEqualTo("200 jar");
        assertThat(get("/app/100%2541%20b.own").header("Content-Type")).isEqualTo("text/own");
        assertThat(get("/app/docs/").text()).isEqualTo("[docs/index.html]");
        assertThat(get("/app/docs?q").header("Location")).isEqualTo("./docs/?q");
    }

    @Test
    void validatorsRangesAndHeadWork() throws Exception {
        Files.writeString(root().resolve("large.txt"), "0123456789".repeat(100_000));
        RawClient client = connect();
        Answer head = client.request("HEAD /large.txt").head();

        assertThat(head.header("Content-Length")).isEqualTo("1000000");
        assertThat(client.request("GET /large.txt", "If-None-Match: " + head.header("ETag"))
                        .answer()
                        .status())
                .isEqualTo(304);
        Answer part = client.request("GET /large.txt", "Range: bytes=12-14").answer();
        assertThat(words(part.summary(), part.header("Content-Range"))).isEqualTo("206 234 bytes 12-14/1000000");
        assertThat(client.request("GET /large.txt", "Range: bytes=1000000-")
                        .answer()
                        .status())
                .isEqualTo(416);
        assertThat(client.request("GET /large.txt").answer().content()).isEqualTo("0123456789".repeat(100_000));
        assertThat(client.request("DELETE /large.txt").answer().status()).isEqualTo(405);
        assertThat(client.request("OPTIONS /large.txt").answer().summary()).isEqualTo("200 ");
    }

    @Test
    void aFiltersCacheControlStands() throws Exception {
        app.filter("/*", (request, response, chain) -> {
            ((HttpServletResponse) response).setHeader("Cache-Control", "max-age=9");
            chain.doFilter(request, response);
        });

        assertThat(get("/a.txt").headers().all("Cache-Control")).containsExactly("max-age=9");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noClientReachesWhatIsPrivateEvenThroughAServletThatPassesAllOn(boolean passedOn) throws Exception {
        if (passedOn) {
            on(
                    "/",
                    (request, response) -> request.getServletContext()
                            .getNamedDispatcher("default")
                            .forward(request, response));
        }
        show("/META-INF/view", _ -> "private");

        assertThat(get("/a.txt").text()).isEqualTo("[a.txt]");
        for (String path : List.of(
                "/WEB-INF/secret.txt",
                "/web-inf/secret.txt",
                "//WEB-INF;a/secret.txt",
                "/docs/../%57EB-INF/secret.txt",
                "/WEB-INF",
                "/META-INF/view",
                "/page.jsp",
                "/.env",
                "/lib/")) {
            assertThat(get(path).status()).as(path).isEqualTo(404);
        }
    }

    @Test
    void aServletCanForwardToAPrivateFileOrIncludeItWhole() throws Exception {
        on(
                "/forward",
                (request, response) ->
                        request.getRequestDispatcher("/WEB-INF/secret.txt").forward(request, response));
        on("/include", (request, response) -> {
            response.getWriter().print("<");
            request.getRequestDispatcher("/a.txt").include(request, response);
            response.getWriter()
                    .print(thrown(() -> request.getRequestDispatcher("/none").include(request, response)));
        });

        assertThat(post("/forward", "text/plain", "").summary()).isEqualTo("200 [WEB-INF/secret.txt]");
        assertThat(get("/include", "Range: bytes=0-1", "If-None-Match: *").summary())
                .isEqualTo("200 <[a.txt]FileNotFoundException");
    }

    @Test
    void aFileAsAnErrorPageKeepsTheStatus() throws Exception {
        app.errorPage("/a.txt");

        assertThat(get("/none", "Range: bytes=0-1").summary()).isEqualTo("404 [a.txt]");
    }

    @Test
    void aForwardToAJspSaysThatThereAreNone() throws Exception {
        on(
                "/view",
                (request, response) ->
                        request.getRequestDispatcher("/WEB-INF/view.jsp").forward(request, response));

        assertThat(get("/view").status()).isEqualTo(500);
        assertThat(loggedError()).hasMessageStartingWith("Treadle has no JSP, which /WEB-INF/view.jsp needs");
    }

    @Test
    void nothingIsServedUnlessTheDefaultServletIsOn() throws Exception {
        app.defaultServlet(false);

        assertThat(get("/a.txt").status()).isEqualTo(404);
    }

    @Test
    void theContextFindsResourcesButNoneOutsideItsRoots() throws Exception {
        ServletContext context = container().context();

        assertThat(context.getResourcePaths("/")).contains("/WEB-INF/", "/a.txt", "/docs/", "/lib/");
        assertThat(context.getResourcePaths("/lib")).containsExactly("/lib/x.js");
        assertThat(context.getResourcePaths("/none/")).isNull();
        assertThat(context.getResourceAsStream("/WEB-INF/secret.txt")).hasContent("[WEB-INF/secret.txt]");
        assertThat(context.getRealPath("/docs/../a.txt"))
                .isEqualTo(root().resolve("a.txt").toString());
        assertThat(words(
                        context.getResource("/../outside.txt"),
                        context.getRealPath("/../outside.txt"),
                        thrown(() -> context.getResource("a.txt"))))
                .isEqualTo("null null MalformedURLException");
        assertThat(words(context.getMimeType("A.HTML"), context.getMimeType("a.unknown")))
                .isEqualTo("text/html null");
    }
}
