package dev.treadle.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Text is Latin-1, with {@code |} for CRLF. */
class MultipartTest {
    private static final String HEAD = "Content-Disposition: form-data; name=a|";

    private static byte[] bytes(String text) {
        return text.replace("|", "\r\n").getBytes(ISO_8859_1);
    }

    private static Multipart open(Body body, String boundary) throws IOException {
        return Multipart.read(
                Request.post("/", body).withHeader("Content-Type", "multipart/form-data; boundary=" + boundary));
    }

    private static List<String> contents(Multipart parts) throws IOException {
        List<String> contents = new ArrayList<>();
        for (Multipart.Part part; (part = parts.next()) != null; ) {
            contents.add(new String(part.content().readAllBytes(), ISO_8859_1));
        }
        assertThat(parts.next()).isNull();
        return contents;
    }

    /** No read crosses {@code split}, or is longer than {@code most}. */
    private static Body arriving(byte[] bytes, int split, int most) {
        return Body.of(
                new ByteArrayInputStream(bytes) {
                    @Override
                    public synchronized int read(byte[] into, int offset, int length) {
                        return super.read(
                                into, offset, Math.min(Math.min(length, most), pos < split ? split - pos : length));
                    }
                },
                bytes.length);
    }

    private static void assertAtEverySplit(String body, String... expected) throws IOException {
        byte[] bytes = bytes(body);
        for (int split = 0; split < bytes.length; split++) {
            assertThat(contents(open(arriving(bytes, split, split == 0 ? 1 : bytes.length), "XyZ")))
                    .as("%s split at %d", body, split)
                    .isEqualTo(List.of(expected));
        }
    }

    private static void assertRefused(String body, Status status, String message) {
        assertThatThrownBy(() -> contents(open(Body.of(bytes(body)), "XyZ")))
                .isInstanceOfSatisfying(
                        BodyException.class, e -> assertThat(e.status()).isEqualTo(status))
                .hasMessageContaining(message);
    }

    @Test
    void contentDoesNotDependOnWhereReadsSplit() throws IOException {
        assertAtEverySplit("--XyZ|" + HEAD + "|a\r|--Xy\r|--XyZ|" + HEAD + "|abcde|--XyZ--|", "a\r\r\n--Xy\r", "abcde");
    }

    @Test
    void randomNearMissesOfTheBoundaryStayContent() throws IOException {
        List<String> pieces = List.of(
                "\r",
                "\n",
                "\r\n",
                "-",
                "--",
                "\r\n--Xy",
                "\r\n--XyZx",
                "\r\n--XyZ-x",
                "\r\n--XyZ--x",
                "\r\n--XyZ \tx",
                "\r\n--XyZ\rx",
                "\r\n--XyZ--\rx",
                "x\n--XyZ\r\n",
                "x--XyZ--",
                "\r\n--xyz\r\n",
                "\0ÿ\u008d",
                "12345678");
        Random random = new Random(7578);
        for (int round = 0; round < 60; round++) {
            String[] parts = new String[1 + random.nextInt(3)];
            StringBuilder body = new StringBuilder(random.nextBoolean() ? "" : "preamble --XyZ|");
            for (int i = 0; i < parts.length; i++) {
                parts[i] = random.ints(random.nextInt(6), 0, pieces.size())
                        .mapToObj(pieces::get)
                        .collect(Collectors.joining());
                body.append("--XyZ")
                        .append(" ".repeat(random.nextInt(3)))
                        .append("|" + HEAD + "|")
                        .append(parts[i])
                        .append('|');
            }
            assertAtEverySplit(
                    body + "--XyZ--"
                            + List.of("", "|", "\n", " |epilogue|--XyZ|").get(random.nextInt(4)),
                    parts);
        }
    }

    @Test
    void aPartCanEndWithItsHeadAndAFormCanHaveNoPart() throws IOException {
        assertAtEverySplit("--XyZ|" + HEAD + "|--XyZ|" + HEAD + "|b|--XyZ|" + HEAD + "|--XyZ--", "", "b", "");
        assertAtEverySplit("--XyZ--|");
    }

    @Test
    void everyCutBeforeTheLastBoundaryIsA400() {
        String body = "--XyZ\r\n" + HEAD + "\r\nab\r\n--XyZ\r\n" + HEAD + "\r\ncd\r\n--XyZ--";
        for (int length = 0; length < body.length(); length++) {
            assertRefused(body.substring(0, length), Status.BAD_REQUEST, "ends before its last boundary");
        }
    }

    /** A scan that went back over its buffer would take minutes, and so meet the tests' timeout. */
    @Test
    void hostileContentTakesLinearTime() throws IOException {
        String boundary = "-".repeat(199) + "b";
        for (String unit : List.of("\r", "-", "\r\n--" + "-".repeat(199), "\r\n--" + boundary + " ".repeat(70) + "x")) {
            String content = unit.repeat((2 << 20) / unit.length());
            byte[] body = bytes("--" + boundary + "|" + HEAD + "|" + content + "|--" + boundary + "--");
            assertThat(contents(open(arriving(body, 0, unit.length() == 1 ? 65_536 : 13), boundary))
                            .equals(List.of(content)))
                    .isTrue();
        }
    }

    @Test
    void aPartThatIsSkippedCannotBeReadLater() throws IOException {
        Multipart parts = open(
                Body.of(bytes("--XyZ|" + HEAD + "|" + "x".repeat(200_000) + "|--XyZ|" + HEAD + "|b|--XyZ--")),
                "\"XyZ\"");
        InputStream first = Objects.requireNonNull(parts.next()).content();
        assertThat(contents(parts)).containsExactly("b");
        assertThatThrownBy(first::read).hasMessageContaining("next part");
    }

    @Test
    void aMalformedHeadIsA400() {
        assertRefused("--XyZ||a|--XyZ--", Status.BAD_REQUEST, "Content-Disposition");
        assertRefused("--XyZ|Content-Disposition: attachment; name=a||a|--XyZ--", Status.BAD_REQUEST, "form-data");
        assertRefused("--XyZ|" + HEAD + "no colon||a|--XyZ--", Status.BAD_REQUEST, "malformed header");
        assertRefused("--XyZ|" + HEAD + "a: b\0||a|--XyZ--", Status.BAD_REQUEST, "malformed header");
        assertRefused("--XyZ|" + HEAD + "\na|--XyZ--", Status.BAD_REQUEST, "LF");
        for (String boundary : List.of("", "b".repeat(201))) {
            assertThatThrownBy(() -> open(Body.empty(), boundary)).hasMessageContaining("needs a boundary");
        }
    }

    @Test
    void whatIsNotContentHasABound() {
        String whole = "--XyZ|" + HEAD + "|a|--XyZ--|";
        assertRefused(
                "--XyZ|" + HEAD + "a: " + "b".repeat(17_000) + "||a|--XyZ--", Status.CONTENT_TOO_LARGE, "16384 bytes");
        assertRefused("--XyZ|" + HEAD + "a: b|".repeat(32) + "|a|--XyZ--", Status.CONTENT_TOO_LARGE, "32 fields");
        assertRefused("x".repeat(70_000) + "|" + whole, Status.CONTENT_TOO_LARGE, "outside its boundaries");
        assertRefused(whole + "x".repeat(70_000), Status.CONTENT_TOO_LARGE, "outside its boundaries");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filename="a; b=c.txt"                         | a; b=c.txt
            FILENAME=bare.txt                             | bare.txt
            filename="../../etc/passwd"                   | passwd
            filename="C:\\Users\\me\\a.txt"               | a.txt
            filename="folder\\"                           | ''
            filename=".."                                 | ''
            filename=".%0A."                              | ''
            filename="say %22hi%22 100%25.txt"            | say "hi" 100%25.txt
            filename="say \\"hi\\".txt"                   | say "hi".txt
            filename="naïve … 文.txt"                     | naïve … 文.txt
            filename="=?x?="; filename*=utf-8''caf%C3%A9  | café
            filename*=UTF-8''..%2Fa%00.txt                | a.txt
            filename="plain"; filename*=UTF-8''%FF        | plain
            """)
    void aFileNameLosesItsFoldersAndControlCharacters(String parameters, String name) throws IOException {
        Body body =
                Body.of("--XyZ\r\ncontent-disposition:Form-Data; " + parameters + "; name=\"é\"\r\n\r\n\r\n--XyZ--");
        PartHead head = Objects.requireNonNull(open(body, "XyZ").next()).head();
        assertThat(head.fileName()).hasValue(name);
        assertThat(head.name()).isEqualTo("é");
    }
}
