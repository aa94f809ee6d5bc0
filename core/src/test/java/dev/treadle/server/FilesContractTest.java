package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.web.Compression;
import dev.treadle.web.Form;
import dev.treadle.web.FormLimits;
import dev.treadle.web.StaticFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Static files on their way out, and uploads on their way in. */
class FilesContractTest extends Contract {
    @TempDir
    Path folder;

    @Test
    void aFileAndItsRangesArriveExactlyFromAFolderAndAJar() throws Exception {
        byte[] content = bytes(300_000);
        Files.write(folder.resolve("My Font.woff"), content);
        Path jar = folder.resolve("app-1.0+x.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
            out.putNextEntry(new JarEntry("public/My Font.woff"));
            out.write(content);
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
            serve(Router.builder()
                    .get("/disk/*", StaticFiles.folder(folder))
                    .get("/jar/*", StaticFiles.classPath(loader, "public"))
                    .build());
            for (String path : List.of("/disk/My%20Font.woff", "/jar/My%20Font.woff")) {
                assertThat(send(to(path), BodyHandlers.ofByteArray()).body()).isEqualTo(content);
                for (int last : List.of(199, 250_000)) {
                    HttpResponse<byte[]> part =
                            send(to(path).header("Range", "bytes=100-" + last), BodyHandlers.ofByteArray());
                    assertThat(part.statusCode()).isEqualTo(206);
                    assertThat(part.body()).isEqualTo(Arrays.copyOfRange(content, 100, last + 1));
                }
                HttpResponse<String> head = send(to(path).HEAD());
                assertThat(head.headers().firstValue("Content-Length")).hasValue("300000");
                assertThat(send(to(path).header(
                                                "If-None-Match",
                                                head.headers()
                                                        .firstValue("ETag")
                                                        .orElseThrow()))
                                .statusCode())
                        .isEqualTo(304);
            }
        }
    }

    @Test
    void aFileThatShrinksUnderWayIsCutShort() throws Exception {
        Path file = hugeFile(folder);
        serve(StaticFiles.folder(folder));
        try (InputStream in = open("/huge")) {
            resize(file, 10);
            assertThatThrownBy(() -> in.transferTo(OutputStream.nullOutputStream()))
                    .isInstanceOf(IOException.class);
        }
        assertThat(servers.log.awaitError()).hasMessageContaining("shrank");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void noPathLeavesAFileOpen() throws Exception {
        Path file = hugeFile(folder).toRealPath();
        StaticFiles files = StaticFiles.folder(folder);
        Filter dropping = (request, next) ->
                Response.text("" + next.handle(request).status().code());
        serve(Router.builder()
                .get("/plain/*", files)
                .get("/filtered/*", dropping.around(files))
                .get("/called/*", request -> dropping.filter(request, files))
                .get("/gzip/*", Compression.gzip().types(_ -> true).around(files))
                .build());

        String tag = send(to("/plain/huge").HEAD()).headers().firstValue("ETag").orElseThrow();
        assertThat(send(to("/plain/huge").header("If-None-Match", tag)).statusCode())
                .isEqualTo(304);
        assertThat(send(to("/plain/huge").header("Range", "bytes=-1")).statusCode())
                .isEqualTo(206);
        assertThat(send(to("/plain/huge").header("Range", "bytes=-100000")).statusCode())
                .isEqualTo(206);
        assertThat(send(to("/plain/huge").header("Range", "bytes=-0")).statusCode())
                .isEqualTo(416);
        assertThat(send(to("/gzip/huge").header("Accept-Encoding", "gzip").HEAD())
                        .statusCode())
                .isEqualTo(200);
        assertThat(get("/filtered/huge").body()).isEqualTo("200");
        assertThat(get("/called/huge").body()).isEqualTo("200");
        eventually().until(() -> timesOpen(file) == 0);

        try (InputStream _ = open("/plain/huge")) {
            assertThat(timesOpen(file)).isOne();
        }
        hurryTheClose();
        eventually().until(() -> timesOpen(file) == 0);
    }

    private static long timesOpen(Path file) throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors
                    .filter(descriptor -> {
                        try {
                            return Files.readSymbolicLink(descriptor).equals(file);
                        } catch (IOException _) {
                            return false; // It has just been closed.
                        }
                    })
                    .count();
        }
    }

    @Test
    void anUploadLastsUntilItsReplyHasEnded() throws Exception {
        FormLimits limits = FormLimits.DEFAULTS.withTempFolder(folder);
        serve(request ->
                Response.ok(Form.read(request, limits).requiredFile("f").content()));
        byte[] content = bytes(300_000);
        Request form = Form.builder()
                .field("a", "1")
                .file("f", "f", "a/b", Body.of(content))
                .post("/");
        byte[] body = form.body().bytes();

        HttpRequest.Builder chunked = to("/").header(
                        "Content-Type", form.header("Content-Type").orElseThrow())
                .POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)));
        assertThat(send(chunked, BodyHandlers.ofByteArray()).body()).isEqualTo(content);
        eventually().untilAsserted(() -> assertThat(folder).isEmptyDirectory());
    }
}
