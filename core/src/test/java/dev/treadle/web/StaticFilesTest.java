package dev.treadle.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What every kind of root does, called with no server. */
@ParameterizedClass
@EnumSource(StaticFilesTest.Place.class)
class StaticFilesTest {
    private static final String DIGITS = "0123456789".repeat(100);
    private static final String LARGE =
            IntStream.range(0, 20_000).mapToObj(Integer::toString).collect(Collectors.joining(","));
    private static final List<String> NAMES = List.of(
            "secret.txt",
            "public-not/secret.txt",
            "public/.env",
            "public/.git/config",
            "public/docs/.secret",
            "public/.well-known/.secret",
            "public/.well-known/security.txt",
            "public/index.html",
            "public/docs/index.html",
            "public/docs/start.html",
            "public/bare/a.txt",
            "public/My Font.woff",
            "public/a+b.js",
            "public/100%.txt",
            "public/a#b?.txt",
            "public/a!/b.txt",
            "public/app.js",
            "public/app.js.gz",
            "public/app.js.br",
            "public/site.css",
            "public/site.css.gz",
            "public/LOGO.PNG",
            "public/data.json",
            "public/icon.svg",
            "public/LICENSE");
    private static final List<String> UNICODE_NAMES = List.of("public/café.txt", "public/😀.txt");
    private static final boolean UNICODE = "UTF-8".equals(System.getProperty("sun.jnu.encoding"));

    @TempDir
    static Path home;

    @Parameter
    Place place;

    private StaticFiles files;
    private URLClassLoader loader;

    enum Place {
        FOLDER,
        CLASS_PATH_FOLDER,
        JAR
    }

    /** A file holds its own name, unless it is one of the three that are for ranges. */
    @BeforeAll
    static void writeFiles() throws IOException {
        Map<String, String> contents =
                new HashMap<>(Map.of("public/digits", DIGITS, "public/large", LARGE, "public/empty", ""));
        NAMES.forEach(name -> contents.put(name, name));
        (UNICODE ? UNICODE_NAMES : List.<String>of()).forEach(name -> contents.put(name, name));
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(home.resolve("app-1.0+x.jar")))) {
            jar.putNextEntry(new JarEntry("public/docs/"));
            for (Map.Entry<String, String> entry : contents.entrySet()) {
                Path file = home.resolve("my classes").resolve(entry.getKey());
                Files.createDirectories(file.getParent());
                Files.writeString(file, entry.getValue());
                jar.putNextEntry(new JarEntry(entry.getKey()));
                jar.write(entry.getValue().getBytes(UTF_8));
            }
        }
    }

    @BeforeEach
    void openRoot() throws IOException {
        Path source = home.resolve(place == Place.JAR ? "app-1.0+x.jar" : "my classes");
        loader = new URLClassLoader(new URL[] {source.toUri().toURL()}, null);
        files = place == Place.FOLDER
                ? StaticFiles.folder(source.resolve("public"))
                : StaticFiles.classPath(loader, "/public/");
    }

    @AfterEach
    void closeLoader() throws IOException {
        loader.close();
    }

    private Response send(Request request) throws Exception {
        return Router.builder().any("/s/*", files).build().handle(request);
    }

    private Response get(String path, String... headers) throws Exception {
        return send(Request.get("/s" + path).withHeaders(Headers.of(headers)));
    }

    private String text(String path, String... headers) throws Exception {
        return get(path, headers).body().text();
    }

    private int status(String path, String... headers) throws Exception {
        try (Response response = get(path, headers)) {
            return response.status().code();
        }
    }

    @Test
    void aNameIsDecodedExactlyOnce() throws Exception {
        assertThat(text("/My%20Font.woff")).isEqualTo("public/My Font.woff");
        assertThat(text("/a+b.js")).isEqualTo("public/a+b.js");
        assertThat(text("/100%25.txt")).isEqualTo("public/100%.txt");
        assertThat(text("/a%23b%3F.txt")).isEqualTo("public/a#b?.txt");
        assertThat(text("/a!/b.txt")).isEqualTo("public/a!/b.txt");
        assertThat(status("/My%2520Font.woff")).isEqualTo(404);
    }

    @Test
    void aNameCanBeOutsideAscii() throws Exception {
        assumeTrue(UNICODE, "the locale has file names in UTF-8");
        assertThat(text("/caf%C3%A9.txt")).isEqualTo("public/café.txt");
        assertThat(text("/%F0%9F%98%80.txt")).isEqualTo("public/😀.txt");
    }

    @Test
    void noSpellingInAnyMountReachesOutsideTheRootOrADotFile() throws Exception {
        Map<String, Handler> mounts = new LinkedHashMap<>();
        mounts.put("/s", Router.builder().get("/s/*", files).build());
        mounts.put("/named", Router.builder().get("/named/{file...}", files).build());
        mounts.put(
                "/group",
                Router.builder().group("/group", group -> group.fallback(files)).build());
        mounts.put("", files);
        String outside = home.resolve("my classes/secret.txt").toUri().getRawPath();
        List<String> paths = List.of(
                "/../secret.txt",
                "/%2e%2e/secret.txt",
                "/..%2fsecret.txt",
                "/%2e%2e%2Fsecret.txt",
                "/..%5csecret.txt",
                "/..\\secret.txt",
                "/%252e%252e/secret.txt",
                "/%252e%252e%252fsecret.txt",
                "/%c0%ae%c0%ae/secret.txt",
                "/..;/secret.txt",
                "/....//secret.txt",
                "/docs/../../secret.txt",
                "/../public-not/secret.txt",
                "/" + outside,
                "/" + outside.replace("/", "%2F"),
                "/file:" + outside,
                "/.env",
                "/%2eenv",
                "/.env/",
                "/.git/config",
                "/docs/.secret",
                "/docs%2F.secret",
                "/docs%5C.secret",
                "/.well-known/.secret",
                "/app.js%00",
                "/app.js/",
                "/app.js/x",
                "//app.js",
                "/docs//start.html",
                "/docs%2Fstart.html",
                "/docs%2fstart.html",
                "/" + "x".repeat(5000));
        for (Map.Entry<String, Handler> mount : mounts.entrySet()) {
            assertThat(statusOf(mount.getValue(), mount.getKey() + "/.well-known/security.txt"))
                    .isEqualTo(200);
            for (String path : paths) {
                assertThat(statusOf(mount.getValue(), mount.getKey() + path))
                        .as(mount.getKey() + path)
                        .isIn(400, 404);
            }
        }
    }

    private static int statusOf(Handler handler, String target) throws Exception {
        Request request;
        try {
            request = Request.get(target);
        } catch (IllegalArgumentException _) {
            return 400; // As a server answers it.
        }
        return handler.handle(request).status().code();
    }

    @Test
    void aFolderIsItsIndexAndIsNeverListed() throws Exception {
        assertThat(text("/")).isEqualTo("public/index.html");
        assertThat(text("/docs/")).isEqualTo("public/docs/index.html");
        assertThat(status("/bare/")).isEqualTo(404);
        assertThat(status("/bare")).isEqualTo(404);
        files = files.index("start.html");
        assertThat(text("/docs/")).isEqualTo("public/docs/start.html");
    }

    @Test
    void aFolderWithoutItsSlashRedirectsRelativelyAndKeepsTheQuery() throws Exception {
        assertThat(status("/docs")).isEqualTo(301);
        assertThat(get("/docs?a=%20").header("Location")).hasValue("./docs/?a=%20");
        assertThat(get("").header("Location")).hasValue("./s/");
    }

    @Test
    void theFallbackAnswersNavigationButNotAMissingScriptOrADotFile() throws Exception {
        files = files.fallback("/index.html").cacheControl(path -> path.endsWith(".html") ? "no-cache" : "max-age=60");
        assertThat(text("/orders/7")).isEqualTo("public/index.html");
        assertThat(text("/users/a.b", "Accept", "text/html,*/*")).isEqualTo("public/index.html");
        assertThat(get("/orders/7").header("Cache-Control")).hasValue("no-cache");
        assertThat(get("/app.js").header("Cache-Control")).hasValue("max-age=60");
        assertThat(status("/gone.js", "Accept", "*/*")).isEqualTo(404);
        assertThat(get("/gone.js").header("Vary")).hasValue("Accept");
        assertThat(status("/.env", "Accept", "text/html")).isEqualTo(404);
    }

    @Test
    void theTypeFollowsTheExtension() throws Exception {
        assertThat(get("/app.js").header("Content-Type")).hasValue("text/javascript; charset=utf-8");
        assertThat(get("/LOGO.PNG").header("Content-Type")).hasValue("image/png");
        assertThat(get("/data.json").header("Content-Type")).hasValue("application/json");
        assertThat(get("/icon.svg").header("Content-Type")).hasValue("image/svg+xml");
        assertThat(get("/LICENSE").header("Content-Type")).hasValue("application/octet-stream");
        assertThat(get("/LICENSE").header("X-Content-Type-Options")).hasValue("nosniff");
        files = files.contentType("JS", "text/x-mine");
        assertThat(get("/app.js").header("Content-Type")).hasValue("text/x-mine");
    }

    @Test
    void thePrecompressedFileThatTheClientPrefersIsSentUnderATagOfItsOwn() throws Exception {
        assertThat(text("/app.js", "Accept-Encoding", "br")).isEqualTo("public/app.js");
        files = files.precompressed();
        Set<String> tags = new HashSet<>();
        for (String[] row : new String[][] {
            {"gzip, br", ".br", "br"},
            {"gzip, br;q=0.5", ".gz", "gzip"},
            {"br;q=0, gzip;q=0", "", null},
            {"zstd", "", null}
        }) {
            Response response = get("/app.js", "Accept-Encoding", row[0]);
            assertThat(response.body().text()).isEqualTo("public/app.js" + row[1]);
            assertThat(response.header("Content-Encoding")).isEqualTo(Optional.ofNullable(row[2]));
            assertThat(response.header("Content-Type")).hasValue("text/javascript; charset=utf-8");
            assertThat(response.header("Vary")).hasValue("Accept-Encoding");
            String tag = response.header("ETag").orElseThrow();
            tags.add(tag);
            Response again = get("/app.js", "Accept-Encoding", row[0], "If-None-Match", tag);
            assertThat(again.status()).isEqualTo(Status.NOT_MODIFIED);
            assertThat(again.header("Vary")).hasValue("Accept-Encoding");
        }
        assertThat(tags).hasSize(3);
        assertThat(text("/site.css", "Accept-Encoding", "br, gzip")).isEqualTo("public/site.css.gz");
        assertThat(get("/a+b.js", "Accept-Encoding", "br, gzip").header("Content-Encoding"))
                .isEmpty();
    }

    @Test
    void aMatchingTagIsA304WithTheCachingHeaders() throws Exception {
        String tag = get("/digits").header("ETag").orElseThrow();
        Response response = get("/digits", "If-None-Match", tag, "Range", "bytes=0-1");
        assertThat(response.status()).isEqualTo(Status.NOT_MODIFIED);
        assertThat(response.headers()).isEqualTo(Headers.of("ETag", tag, "Cache-Control", "no-cache"));
        assertThat(response.body().bytes()).isEmpty();
        assertThat(status("/digits", "If-Match", "\"other\"")).isEqualTo(412);
        assertThat(status("/digits", "If-Range", tag, "Range", "bytes=0-1")).isEqualTo(206);
        assertThat(status("/digits", "If-Range", "W/" + tag, "Range", "bytes=0-1"))
                .isEqualTo(200);
        assertThat(status("/digits", "If-Range", "\"other\"", "Range", "bytes=5000-"))
                .isEqualTo(200);
    }

    @Test
    void aRangeIsExactlyTheBytesItDeclares() throws Exception {
        assertRange("/digits", DIGITS, "bytes=100-199", 100, 199);
        assertRange("/digits", DIGITS, "bytes=0-0", 0, 0);
        assertRange("/digits", DIGITS, "BYTES=995-", 995, 999);
        assertRange("/digits", DIGITS, "bytes=-3", 997, 999);
        assertRange("/digits", DIGITS, "bytes=-5000", 0, 999);
        assertRange("/digits", DIGITS, "bytes=999-99999999999999999999", 999, 999);
        assertRange("/large", LARGE, "bytes=30001-90000", 30_001, 90_000);
    }

    private void assertRange(String path, String whole, String range, int first, int last) throws Exception {
        Response response = get(path, "Range", range);
        assertThat(response.status()).isEqualTo(Status.PARTIAL_CONTENT);
        assertThat(response.header("Content-Range")).hasValue("bytes " + first + "-" + last + "/" + whole.length());
        assertThat(response.body().text()).isEqualTo(whole.substring(first, last + 1));
    }

    @Test
    void aRangePastTheEndIsA416() throws Exception {
        for (String range : List.of("bytes=1000-", "bytes=1000-2000", "bytes=-0", "bytes=99999999999999999999-")) {
            assertThat(status("/digits", "Range", range)).as(range).isEqualTo(416);
            assertThat(get("/digits", "Range", range).header("Content-Range")).hasValue("bytes */1000");
        }
    }

    @Test
    void aRangeThatIsMalformedOrManyOrOfNothingOrForHeadIsIgnored() throws Exception {
        for (String range :
                List.of("bytes=5-1", "bytes=-", "bytes=a-b", "bytes=+1-2", "rows=0-1", "bytes=0-1,5-6", "")) {
            assertThat(text("/digits", "Range", range)).as(range).isEqualTo(DIGITS);
        }
        assertThat(status("/empty", "Range", "bytes=0-")).isEqualTo(200);
        assertThat(send(Request.head("/s/digits").withHeader("Range", "bytes=0-1"))
                        .status())
                .isEqualTo(Status.OK);
    }

    @Test
    void otherMethodsAreA405() throws Exception {
        Response response = send(Request.delete("/s/app.js"));
        assertThat(response.status()).isEqualTo(Status.METHOD_NOT_ALLOWED);
        assertThat(response.header("Allow")).hasValue("GET, HEAD");
    }

    @Test
    void aSettingThatWouldServeTheWrongFilesIsRefused() {
        assertThatThrownBy(() -> files.fallback("../secret.txt")).hasMessageContaining("fallback");
        assertThatThrownBy(() -> files.index(".env")).hasMessageContaining("index");
        assertThatThrownBy(() -> StaticFiles.folder(home.resolve("none"))).isInstanceOf(NoSuchFileException.class);
        for (String folder : List.of("", "/", ".", "public/..")) {
            assertThatThrownBy(() -> StaticFiles.classPath(folder)).hasMessageContaining("would serve its classes");
        }
    }
}
