package dev.treadle.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MultipartTest extends ContainerFixture {
    private static final String TYPE = "multipart/form-data; boundary=B";
    private static final String END = "--B--|";

    @TempDir
    Path folder;

    private static String field(String name, String content) {
        return "--B|Content-Disposition: form-data; name=\"" + name + "\"||" + content + "|";
    }

    private static String file(String name, String fileName, String content) {
        return "--B|Content-Disposition: form-data; name=\"" + name + "\"; filename=\"" + fileName
                + "\"|Content-Type: text/x||" + content + "|";
    }

    private void upload(long maxFileSize, long maxRequestSize, Probe probe) {
        show("/", probe);
        app.initializer((_, context) -> ((ServletRegistration.Dynamic) context.getServletRegistration("/"))
                .setMultipartConfig(new MultipartConfigElement(folder.toString(), maxFileSize, maxRequestSize, 0)));
    }

    private List<String> files() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    @Test
    void everyPartIsListedAndTextPartsAreParametersToo() throws Exception {
        upload(
                -1,
                -1,
                request -> words(
                        Arrays.toString(request.getParameterValues("a")),
                        request.getParameter("f"),
                        request.getParts().stream()
                                .map(part -> words(
                                        part.getName(),
                                        part.getSubmittedFileName(),
                                        part.getContentType(),
                                        part.getSize()))
                                .toList(),
                        new String(request.getPart("f").getInputStream().readAllBytes(), UTF_8),
                        request.getPart("none")));

        assertThat(post("/?a=0", TYPE, field("a", "Ã©") + file("f", "../Ã©.txt", "data") + file("unused", "", "") + END)
                        .text())
                .isEqualTo("[0, é] null [a null null 2, f é.txt text/x 4, unused  text/x 0] data null");
    }

    @Test
    void aLargeFileIsOnDiskOnlyUntilTheRequestEnds() throws Exception {
        upload(
                -1,
                -1,
                request -> words(
                        request.getPart("f").getInputStream().transferTo(OutputStream.nullOutputStream()),
                        files().size()));

        assertThat(post("/", TYPE, file("f", "f", "a".repeat(300_000)) + END).text())
                .isEqualTo("300000 1");
        eventually().until(() -> files().isEmpty());
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 300_000})
    void aWrittenPartReplacesAFileAndIsAsReadableAsAnyOther(int size) throws Exception {
        Path saved = Files.writeString(folder.resolve("saved"), "old");
        Set<PosixFilePermission> usual = Files.getPosixFilePermissions(saved);
        upload(-1, -1, request -> {
            Part part = request.getPart("f");
            part.write("saved");
            part.write(folder.resolve("again").toString());
            part.delete();
            return part.getSize();
        });

        assertThat(post("/", TYPE, file("f", "f", "a".repeat(size)) + END).text())
                .isEqualTo(Integer.toString(size));
        awaitIdle();
        assertThat(files()).containsExactlyInAnyOrder("saved", "again");
        assertThat(saved).hasContent("a".repeat(size)).hasSameBinaryContentAs(folder.resolve("again"));
        assertThat(Files.getPosixFilePermissions(saved)).isEqualTo(usual);
    }

    @ParameterizedTest
    @CsvSource({"400000,-1,maxFileBytes", "-1,400000,maxRequestSize"})
    void aClientThatIsStillSendingGets413AndNoFileIsLeft(long maxFileSize, long maxRequestSize, String setting)
            throws Exception {
        upload(maxFileSize, maxRequestSize, request -> {
            events.add(catchThrowable(request::getParts).toString());
            return request.getParameter("a");
        });

        assertThat(post("/", TYPE, file("f", "f", "a".repeat(300_000)) + file("g", "g", "a".repeat(3_000_000)) + END)
                        .status())
                .isEqualTo(413);
        assertThat(events)
                .singleElement()
                .asString()
                .startsWith("java.lang.IllegalStateException: size limit exceeded")
                .contains(setting);
        assertThat(files()).isEmpty();
    }

    @Test
    void aFileOfExactlyTheLimitIsTaken() throws Exception {
        upload(4, -1, request -> request.getParts().size());

        assertThat(post("/", TYPE, file("f", "f", "abcd") + file("g", "g", "abcd") + END)
                        .summary())
                .isEqualTo("200 2");
        assertThat(post("/", TYPE, file("f", "f", "abcde") + END).status()).isEqualTo(413);
    }

    @Test
    void aFormOfUnknownLengthIsBoundedToo() throws Exception {
        upload(-1, 1000, HttpServletRequest::getParts);
        Body form = Body.streaming(out -> out.write(
                (file("f", "f", "a".repeat(2000)) + END).replace("|", "\r\n").getBytes(UTF_8)));

        assertThat(client(Version.HTTP_2)
                        .send(Request.post("/", form).withHeader("Content-Type", TYPE))
                        .status()
                        .code())
                .isEqualTo(413);
    }

    @Test
    void aMalformedFormIsAnIoExceptionAnd400() throws Exception {
        upload(-1, -1, request -> {
            events.add(thrown(request::getParts));
            return request.getParts();
        });

        assertThat(post("/", TYPE, field("a", "no end")).status()).isEqualTo(400);
        assertThat(post("/", "text/plain", "a").status()).isEqualTo(415);
        awaitEvents("BodyException", "ServletException");
    }

    @Test
    void anUploadThatIsBrokenOffLeavesNoFileAndNoError() throws Exception {
        upload(-1, -1, HttpServletRequest::getParts);
        RawClient client = connect()
                .request("POST /", "Content-Type: " + TYPE, "Content-Length: 9000000")
                .send(file("f", "f", "a".repeat(600_000)));
        eventually().until(() -> files().size() == 1);

        client.reset();

        awaitIdle();
        assertThat(files()).isEmpty();
    }

    @Test
    void aServletWithNoConfigurationKeepsTheBodyForItself() throws Exception {
        show(
                "/",
                request -> words(
                        request.getParameter("a"),
                        thrown(request::getParts),
                        request.getReader().readLine()));

        assertThat(post("/", TYPE, field("a", "1") + END).text()).isEqualTo("null IllegalStateException --B");
    }
}
