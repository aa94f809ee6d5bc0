package dev.treadle.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BodyTest {
    private static final InheritableThreadLocal<String> USER = new InheritableThreadLocal<>();

    private final CountedSource source = new CountedSource();

    @TempDir
    Path folder;

    /** The ways to read all of a body. */
    enum Reading {
        TEXT,
        STREAM,
        WRITE_TO;

        String read(Body body) throws IOException {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            switch (this) {
                case TEXT -> out.write(body.text().getBytes(UTF_8));
                case WRITE_TO -> body.writeTo(out);
                case STREAM -> {
                    try (InputStream in = body.stream()) {
                        in.transferTo(out);
                    }
                }
            }
            return out.toString(UTF_8);
        }
    }

    private static List<Body> streamedBodies() {
        return List.of(
                Body.of(new CountedSource()),
                Body.of(new CountedSource(), 3),
                Body.streaming(out -> out.write("abc".getBytes(UTF_8))),
                Body.streaming(3, out -> out.write("abc".getBytes(UTF_8))));
    }

    private Path file(String content) throws IOException {
        return Files.writeString(folder.resolve("file"), content);
    }

    @ParameterizedTest
    @EnumSource
    void bytesTextAndFilesCanBeReadAgainEvenAfterClose(Reading reading) throws Exception {
        Path padded = Files.writeString(folder.resolve("padded"), "..é!..");
        for (Body body :
                List.of(Body.of("é!"), Body.of("é!".getBytes(UTF_8)), Body.of(file("é!")), Body.of(padded, 2, 3))) {
            assertThat(body.length()).hasValue(3);
            assertThat(reading.read(body)).isEqualTo("é!");
            body.close();
            assertThat(reading.read(body)).isEqualTo("é!");
            assertThat(body.trailers().isEmpty()).isTrue();
        }
    }

    @Test
    void decodesTextInAnotherCharset() throws Exception {
        assertThat(Body.of(new byte[] {(byte) 0xe9}).text(ISO_8859_1)).isEqualTo("é");
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAM", "WRITE_TO"})
    void aStreamedBodyIsUsedOnce(Reading reading) throws Exception {
        for (Body body : streamedBodies()) {
            assertThat(reading.read(body)).isEqualTo("abc");
            for (Reading again : Reading.values()) {
                assertThatIllegalStateException()
                        .isThrownBy(() -> again.read(body))
                        .withMessage("a streamed body can be used only once");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStreamedBodyCanBeReadAgainOnceItIsInMemory(Reading reading) throws Exception {
        for (Body body : streamedBodies()) {
            assertThat(body.bytes()).hasSize(3);
            assertThat(reading.read(body)).isEqualTo("abc");
        }
    }

    @ParameterizedTest
    @EnumSource
    void readingABodyClosesItsSource(Reading reading) throws Exception {
        reading.read(Body.of(source));
        assertThat(source.closes).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void closingAnUnreadBodyClosesItsSourceOnceAndEndsIt(Reading reading) {
        Body body = Body.of(source).withTrailers(() -> Headers.EMPTY);
        body.close();
        body.close();
        assertThat(source.closes).hasValue(1);
        assertThatIllegalStateException().isThrownBy(() -> reading.read(body));
    }

    @Test
    void aDeclaredLengthIsReportedAndEnforced() {
        assertThat(Body.of(source).length()).isEmpty();
        assertThat(Body.of(source, 4).length()).hasValue(4);
        assertThatIOException().isThrownBy(Body.of(source, 4)::bytes).withMessage("body has 3 bytes, but declared 4");
        assertThatIOException().isThrownBy(Body.streaming(0, out -> out.write(1))::bytes);
        assertThatIllegalArgumentException().isThrownBy(() -> Body.of(source, -1));
        assertThatIllegalArgumentException().isThrownBy(() -> Body.streaming(-1, _ -> {}));
    }

    @ParameterizedTest
    @EnumSource
    void aWriterThatFailsNeverPassesForAWholeBody(Reading reading) {
        Exception failure = new SQLException();
        Body body = Body.streaming(out -> {
            out.write('a');
            out.close();
            throw failure;
        });
        assertThatIOException()
                .isThrownBy(() -> reading.read(body))
                .havingRootCause()
                .isSameAs(failure);
    }

    @Test
    void aWriterCannotCloseTheCallersStream() throws Exception {
        Path copy = folder.resolve("copy");
        try (OutputStream target = Files.newOutputStream(copy)) {
            Body.streaming(out -> {
                        out.write('a');
                        out.close();
                    })
                    .writeTo(target);
            target.write('b');
        }
        assertThat(copy).hasContent("ab");
    }

    @Test
    void aPipeCarriesMoreThanItsBufferIntact() throws Exception {
        byte[] content = new byte[300_000];
        new Random(1).nextBytes(content);
        Body body = Body.streaming(out -> {
            out.write(content[0]);
            out.write(content, 1, content.length - 1);
        });
        try (InputStream in = body.stream()) {
            assertThat(in.readAllBytes()).isEqualTo(content);
            assertThat(in.read()).isEqualTo(-1);
        }
    }

    @Test
    void aPipeHoldsBackItsWriterAndStopsItWhenTheBodyIsClosed() throws Exception {
        AtomicInteger written = new AtomicInteger();
        CompletableFuture<IOException> stopped = new CompletableFuture<>();
        Body body = Body.streaming(out -> {
            try {
                while (written.addAndGet(1024) > 0) {
                    out.write(new byte[1024]);
                }
            } catch (IOException e) {
                stopped.complete(e);
            }
        });
        InputStream in = body.stream();
        assertThat(in.read()).isZero();

        body.close();

        assertThat(stopped.get()).hasMessageContaining("closed");
        assertThat(written).hasValueLessThan(64 * 1024);
        assertThatIOException().isThrownBy(in::read);
    }

    @Test
    void aPipesWriterInheritsTheClassLoaderButNoThreadLocal() throws Exception {
        ClassLoader original = Thread.currentThread().getContextClassLoader();
        ClassLoader own = new ClassLoader(original) {};
        Body body = Body.streaming(_ -> {
            assertThat(USER.get()).isNull();
            assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(own);
        });
        USER.set("ann");
        Thread.currentThread().setContextClassLoader(own);
        try {
            assertThat(Reading.STREAM.read(body)).isEmpty();
        } finally {
            Thread.currentThread().setContextClassLoader(original);
            USER.remove();
        }
    }

    @ParameterizedTest
    @EnumSource
    void trailersAreAskedForOnlyAfterTheContent(Reading reading) throws Exception {
        Body body = Body.of(source, 3).withTrailers(() -> Headers.of("X-Left", Integer.toString(source.available())));
        assertThat(body.length()).as("only a chunked body can carry trailers").isEmpty();
        assertThatIllegalStateException().isThrownBy(body::trailers);

        assertThat(reading.read(body)).isEqualTo("abc");

        assertThat(body.trailers()).isEqualTo(Headers.of("X-Left", "0"));
    }

    @Test
    void aFileMustBeThereAndHoldItsRange() throws Exception {
        Path file = file("abc");
        assertThatThrownBy(() -> Body.of(folder.resolve("none"))).isInstanceOf(NoSuchFileException.class);
        assertThatThrownBy(() -> Body.of(folder)).isInstanceOf(FileSystemException.class);
        assertThatThrownBy(() -> Body.of(file, 1, 3)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> Body.of(file, -1, 1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(Body.of(file, 3, 0).text()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aFileIsOpenedAtEachUse(Reading reading) throws Exception {
        Body whole = Body.of(file("abcdef"));
        Body part = Body.of(file("abcdef"), 2, 4);

        file("xyz");

        assertThat(reading.read(whole)).isEqualTo("xyz");
        assertThatThrownBy(() -> reading.read(part)).isInstanceOf(EOFException.class);
    }

    @ParameterizedTest
    @EnumSource
    void readsAFileLargerThanOneRead(Reading reading) throws Exception {
        String content = "0123456".repeat(100_000);
        assertThat(reading.read(Body.of(file(content), 5, 600_000))).isEqualTo(content.substring(5, 600_005));
    }
}
