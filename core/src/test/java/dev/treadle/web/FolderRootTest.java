package dev.treadle.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "links need privileges")
class FolderRootTest {
    @TempDir
    Path home;

    private Path root;
    private StaticFiles files;

    @BeforeEach
    void makeRoot() throws IOException {
        write("v1/a.txt", "one");
        root = link("current", "v1");
        files = StaticFiles.folder(root);
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(home.resolve(name).getParent());
        return Files.writeString(home.resolve(name), text);
    }

    private Path link(String name, String target) throws IOException {
        return Files.createSymbolicLink(home.resolve(name), Path.of(target));
    }

    private Response get(String path, String... headers) throws IOException {
        return files.handle(Request.get(path).withHeaders(Headers.of(headers)));
    }

    @Test
    void aLinkIsFollowedOnlyToWhatCouldBeServedUnderItsOwnName() throws IOException {
        write("v1-secret/index.html", "secret");
        write("v1/.git/config", "secret");
        write("v1/..secret", "secret");
        link("v1/same.txt", "a.txt");
        link("v1/out", "../v1-secret");
        link("v1/out.html", "../v1-secret/index.html");
        link("v1/a.txt.gz", "../v1-secret/index.html");
        link("v1/git", ".git");
        link("v1/dots", "..secret");
        link("v1/loop", "loop");
        link("v1/broken", "nothing");
        files = files.precompressed();

        assertThat(get("/same.txt").body().text()).isEqualTo("one");
        assertThat(get("/a.txt", "Accept-Encoding", "gzip").body().text()).isEqualTo("one");
        for (String path :
                List.of("/out", "/out/", "/out/index.html", "/out.html", "/git/config", "/dots", "/loop", "/broken")) {
            assertThat(get(path).status()).as(path).isEqualTo(Status.NOT_FOUND);
        }
    }

    @Test
    void aKubernetesVolumeIsServedByItsLinks() throws IOException {
        write("v1/..2027_01/page.html", "page");
        link("v1/..data", "..2027_01");
        link("v1/page.html", "..data/page.html");

        assertThat(get("/page.html").body().text()).isEqualTo("page");
        assertThat(get("/..data/page.html").status()).isEqualTo(Status.NOT_FOUND);
    }

    @Test
    void onceTheRootIsSwitchedTheOldFolderIsOutsideIt() throws IOException {
        assertThat(get("/a.txt").body().text()).isEqualTo("one");
        write("v2/a.txt", "two");
        link("v2/old.txt", "../v1/a.txt");
        Files.move(link("next", "v2"), root, StandardCopyOption.ATOMIC_MOVE);

        assertThat(get("/old.txt").status()).isEqualTo(Status.NOT_FOUND);
        assertThat(get("/a.txt").body().text()).isEqualTo("two");
        Files.delete(root);
        assertThat(get("/a.txt").status()).isEqualTo(Status.NOT_FOUND);
    }

    @Test
    void whatIsNeitherFileNorFolderIsNotThere() throws IOException {
        try (ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            socket.bind(UnixDomainSocketAddress.of(root.resolve("socket")));
            assertThat(get("/socket").status()).isEqualTo(Status.NOT_FOUND);
        }
    }

    @Test
    void aDateWithMillisecondsMatchesItsOwnEcho() throws IOException {
        Files.setLastModifiedTime(root.resolve("a.txt"), FileTime.from(Instant.parse("2020-01-01T00:00:00.789Z")));
        String date = get("/a.txt").header("Last-Modified").orElseThrow();

        assertThat(date).isEqualTo("Wed, 01 Jan 2020 00:00:00 GMT");
        assertThat(get("/a.txt", "If-Modified-Since", date).status()).isEqualTo(Status.NOT_MODIFIED);
        assertThat(get("/a.txt", "If-Modified-Since", "nope").status()).isEqualTo(Status.OK);
        assertThat(get("/a.txt", "If-Range", date, "Range", "bytes=1-").body().text())
                .isEqualTo("ne");
        Files.writeString(root.resolve("a.txt"), "uno");
        assertThat(get("/a.txt", "If-Range", date, "Range", "bytes=1-").body().text())
                .isEqualTo("uno");
    }

    @Test
    void versionsThatABuildGaveOneDateAndSizeHaveDifferentTags() throws IOException {
        Files.setLastModifiedTime(root.resolve("a.txt"), FileTime.fromMillis(1000));
        Response first = get("/a.txt");
        String tag = first.header("ETag").orElseThrow();
        assertThat(first.header("Last-Modified")).isEmpty();
        assertThat(get("/a.txt", "If-None-Match", tag).status()).isEqualTo(Status.NOT_MODIFIED);

        // The file system's clock is coarse.
        Awaitility.await().pollDelay(Duration.ZERO).untilAsserted(() -> {
            Files.setLastModifiedTime(write("v1/a.txt", "uno"), FileTime.fromMillis(1000));
            assertThat(get("/a.txt", "If-None-Match", tag).body().text()).isEqualTo("uno");
        });
    }

    /** The function for {@code Cache-Control} runs between a file's measuring and its opening. */
    private void beforeEachOpening(Callable<?> change) {
        files = files.cacheControl(_ -> {
            assertThatCode(change::call).doesNotThrowAnyException();
            return "no-cache";
        });
    }

    @Test
    void aFileThatGrowsAllTheTimeIsServedAsFarAsItWasMeasured() throws IOException {
        beforeEachOpening(() -> Files.writeString(root.resolve("a.txt"), "+", StandardOpenOption.APPEND));
        assertThat(get("/a.txt").body().text()).isEqualTo("one");
        assertThat(get("/a.txt").body().text()).isEqualTo("one+");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a longer one", "1"})
    void aFileThatIsReplacedAfterItsMeasuringIsServedWhole(String text) throws IOException {
        beforeEachOpening(() -> Files.move(write("new", text), root.resolve("a.txt"), StandardCopyOption.ATOMIC_MOVE));
        assertThat(get("/a.txt").body().text()).isEqualTo(text);
    }

    @Test
    void aFileThatIsDeletedAfterItsMeasuringIsA404() throws IOException {
        beforeEachOpening(() -> Files.deleteIfExists(root.resolve("a.txt")));
        assertThat(get("/a.txt").status()).isEqualTo(Status.NOT_FOUND);
    }
}
