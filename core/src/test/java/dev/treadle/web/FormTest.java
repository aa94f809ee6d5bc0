package dev.treadle.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormTest {
    @TempDir
    Path temp;

    @TempDir
    Path kept;

    private FormLimits limits() {
        return FormLimits.DEFAULTS.withTempFolder(temp).withSpillBytes(100);
    }

    private static Request encoded(String body) {
        return Request.post("/", Body.of(body))
                .withHeader("Content-Type", "Application/X-WWW-Form-Urlencoded; charset=UTF-8");
    }

    /** Each part is what follows {@code name=}, in Latin-1 with {@code |} for CRLF. */
    private static Request multipart(String... parts) {
        String body = Arrays.stream(parts)
                .map(part -> "--b|Content-Disposition: form-data; name=" + part + "|")
                .collect(Collectors.joining());
        return Request.post("/", Body.of((body + "--b--").replace("|", "\r\n").getBytes(ISO_8859_1)))
                .withHeader("Content-Type", "multipart/form-data; boundary=b");
    }

    private static String file(int size) {
        return "f; filename=f||" + "x".repeat(size);
    }

    private static Request unsized(Request request) throws IOException {
        return request.withBody(Body.of(request.body().stream()));
    }

    private void assertAnswer(Request request, FormLimits limits, int status, String detail) throws Exception {
        Handler reader = seen -> Response.text("" + Form.read(seen, limits).fields("a"));
        for (Request each : List.of(request, unsized(request))) {
            Response response = Router.builder().post("/", reader).build().handle(each);
            assertThat(response.body().text()).contains(detail);
            assertThat(response.status().code()).isEqualTo(status);
            assertThat(temp).isEmptyDirectory();
        }
    }

    @Test
    void namesAndValuesAreBothDecoded() throws IOException {
        Form form = Form.read(encoded("item%5Bkind%5D=red+pen&e=&f&&x=1=%2B&x=é %C3%A9"));
        assertThat(form.names()).containsExactly("item[kind]", "e", "f", "x");
        assertThat(form.field("item[kind]")).hasValue("red pen");
        assertThat(form.field("e")).hasValue("");
        assertThat(form.field("f")).hasValue("");
        assertThat(form.fields("x")).containsExactly("1=+", "é é");
        assertThat(Form.read(encoded("")).names()).isEmpty();
    }

    @Test
    void whatIsMissingOrBrokenIsNamed() throws Exception {
        assertThatThrownBy(() -> Form.read(encoded("")).requiredField("age"))
                .isInstanceOf(HttpException.class)
                .hasMessageContaining("age");
        assertThatThrownBy(() -> Form.read(encoded("")).requiredFile("photo"))
                .isInstanceOf(HttpException.class)
                .hasMessageContaining("photo");
        assertAnswer(encoded("a=%FF"), limits(), 400, "is not UTF-8");
        assertAnswer(encoded("a=1").withHeader("Content-Type", "text/plain"), limits(), 415, "text/plain");
        assertAnswer(Request.post("/", Body.of("a=1")), limits(), 415, "missing");
    }

    @Test
    void aFieldIsInItsOwnCharsetOrTheFormsOrUtf8() throws Exception {
        assertAnswer(multipart("a||Ã©", "a|Content-Type: text/plain; charset=latin1||é"), limits(), 200, "[é, é]");
        assertAnswer(
                multipart("_charset_||latin1", "a||é", "a|Content-Type: text/plain; charset=utf-8||Ã©"),
                limits(),
                200,
                "[é, é]");
        assertAnswer(multipart("a||é"), limits(), 400, "is not UTF-8");
        assertAnswer(multipart("a|Content-Type: text/plain; charset=\"no such\"||x"), limits(), 415, "no such");
    }

    @Test
    void eachLimitLetsItsValueThroughAndAnswersOneMoreWithA413() throws Exception {
        assertAnswer(encoded("a=345"), limits().withMaxFormBytes(5), 200, "345");
        assertAnswer(encoded("a=3456"), limits().withMaxFormBytes(5), 413, "5 bytes (maxFormBytes)");
        assertAnswer(encoded("a=1&a=2"), limits().withMaxFields(2), 200, "[1, 2]");
        assertAnswer(encoded("a&a&a"), limits().withMaxFields(2), 413, "2 fields (maxFields)");
        assertAnswer(multipart(file(200), "a||1"), limits().withMaxFields(2), 200, "[1]");
        assertAnswer(multipart(file(200), "a||1", "a||2"), limits().withMaxFields(2), 413, "2 fields (maxFields)");
        // The part's head has 40 bytes.
        assertAnswer(multipart("a||12345"), limits().withMaxFormBytes(45).withMaxUploadBytes(0), 200, "12345");
        assertAnswer(multipart("a||123456"), limits().withMaxFormBytes(45), 413, "45 bytes (maxFormBytes)");
        assertAnswer(
                multipart(file(200), file(50)), limits().withMaxUploadBytes(250).withMaxFormBytes(104), 200, "[]");
        assertAnswer(multipart(file(200), file(51)), limits().withMaxUploadBytes(250), 413, "(maxUploadBytes)");
    }

    @Test
    void aDeclaredLengthPastTheLimitsIsRefusedUnread() {
        Body huge = Body.of(InputStream.nullInputStream(), 2L << 30);
        assertThatThrownBy(() -> Form.read(multipart().withBody(huge))).hasMessageContaining("maxUploadBytes");
        assertThatThrownBy(() -> Form.read(encoded("").withBody(huge))).hasMessageContaining("maxFormBytes");
    }

    @Test
    void largeFilesGoToDiskAndSoDoSmallOnesOnceThereAreMany() throws IOException {
        try (Form form =
                Form.read(multipart(file(101), file(100), file(100), file(100), file(100), file(1)), limits())) {
            assertThat(form.files("f")).extracting(Upload::size).containsExactly(101L, 100L, 100L, 100L, 100L, 1L);
            assertThat(temp.toFile().listFiles()).extracting(File::length).containsExactlyInAnyOrder(101L, 1L);
        }
        assertThat(temp).isEmptyDirectory();
    }

    @Test
    void anInputLeftEmptyIsNoFileButAnEmptyFileIs() throws IOException {
        Form form = Form.read(multipart("none; filename=\"\"||", file(0)), limits().withSpillBytes(0));
        assertThat(form.files()).extracting(Upload::fileName).containsExactly("f");
        assertThat(form.names()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 600_000})
    void anUploadBehavesTheSameInMemoryAndOnDisk(int size) throws IOException {
        Form form = Form.read(multipart(file(size), file(size)), limits());
        Upload upload = form.requiredFile("f");
        assertThat(upload.content().text()).isEqualTo("x".repeat(size));
        assertThatThrownBy(() -> upload.moveTo(Files.createFile(kept.resolve("taken"))))
                .isInstanceOf(FileAlreadyExistsException.class);

        upload.moveTo(kept.resolve("new"));
        assertThatThrownBy(() -> upload.moveTo(kept.resolve("again"))).hasMessageContaining("has been moved");
        form.close();

        assertThatThrownBy(form.files().getLast()::content).hasMessageContaining("has ended");
        assertThat(kept.resolve("new")).hasSize(size);
        assertThat(temp).isEmptyDirectory();
        if (kept.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            assertThat(Files.getPosixFilePermissions(kept.resolve("new")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
    }

    @Test
    void anInterruptedThreadStillRemovesItsFiles() throws Exception {
        for (int i = 0; i < 20; i++) {
            Form form = Form.read(multipart(file(200)), limits());
            Thread.startVirtualThread(() -> {
                        Thread.currentThread().interrupt();
                        form.close();
                    })
                    .join();
            assertThat(temp).isEmptyDirectory();
        }
    }

    @Test
    void aBuiltFormReadsBackAsItWasGiven() throws IOException {
        List<String> names =
                List.of("plain", "a b+c&d=e%", "é文😀", "q\"uote", "line\r\nbreak", "back\\", "a\\\"; filename=\"x", "");
        for (boolean withFile : List.of(false, true)) {
            FormBuilder builder = Form.builder();
            names.forEach(name -> builder.field(name, name).field(name, "\r\n--"));
            if (withFile) {
                builder.file(
                        "f", "é \"1\".png", "image/png", Body.of(new ByteArrayInputStream(new byte[] {0, -1, 13})));
            }
            Form form = Form.read(builder.post("/"));
            assertThat(form.names()).containsExactlyElementsOf(names);
            assertThat(names).allSatisfy(name -> assertThat(form.fields(name)).containsExactly(name, "\r\n--"));
            if (withFile) {
                Upload file = form.requiredFile("f");
                assertThat(file.fileName()).isEqualTo("é \"1\".png");
                assertThat(file.head().mediaType()).isEqualTo(MediaType.parse("image/png"));
                assertThat(file.content().bytes()).containsExactly(0, -1, 13);
            }
        }
    }

    @Test
    void aBuiltFormDeclaresItsLengthWhereItCan() throws IOException {
        Body body = Form.builder().file("f", "f", "a/b", Body.of("é")).post("/").body();
        assertThat(body.length()).hasValue(body.bytes().length);
        assertThatThrownBy(() -> Form.builder().file("f", "f", "a/b\r\nX: y", Body.empty()))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aBuiltFormThatIsNeverSentClosesItsFiles() throws IOException {
        InputStream content = InputStream.nullInputStream();
        Form.builder().file("f", "f", "a/b", Body.of(content)).post("/").body().close();
        assertThatThrownBy(content::read).hasMessageContaining("closed");
    }
}
