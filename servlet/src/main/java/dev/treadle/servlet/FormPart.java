package dev.treadle.servlet;

import dev.treadle.web.Upload;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A part of a multipart form. */
final class FormPart implements Part {
    private final Upload upload;
    private final Path folder;

    /** Where {@link #write} has moved it. */
    private volatile @Nullable Path saved;

    FormPart(Upload upload, Path folder) {
        this.upload = upload;
        this.folder = folder;
    }

    String text(Charset usual) throws IOException {
        String own = upload.head()
                .mediaType()
                .map(type -> type.parameters().get("charset"))
                .orElse(null);
        return upload.content().text(own == null ? usual : ContentType.charset(own));
    }

    @Override
    public InputStream getInputStream() throws IOException {
        Path file = saved;
        return file != null ? Files.newInputStream(file) : upload.content().stream();
    }

    @Override
    public void write(String name) throws IOException {
        Path target = folder.resolve(name);
        Path file = saved;
        if (file != null) {
            Files.copy(file, target, StandardCopyOption.REPLACE_EXISTING);
        } else {
            Files.deleteIfExists(target);
            moveWithUsualPermissions(target);
        }
    }

    /** An upload is private to this user, but applications save one for a web server or a job to read. */
    private void moveWithUsualPermissions(Path target) throws IOException {
        PosixFileAttributeView view =
                Files.getFileAttributeView(Files.createFile(target), PosixFileAttributeView.class);
        Set<PosixFilePermission> usual =
                view == null ? Set.of() : view.readAttributes().permissions();
        Files.delete(target);
        upload.moveTo(target);
        saved = target;
        if (view != null && !view.readAttributes().permissions().equals(usual)) {
            view.setPermissions(usual);
        }
    }

    /** The temporary file goes when the request ends. */
    @Override
    public void delete() {}

    @Override
    public String getName() {
        return upload.head().name();
    }

    @Override
    public @Nullable String getSubmittedFileName() {
        return upload.head().fileName().orElse(null);
    }

    @Override
    public long getSize() {
        return upload.size();
    }

    @Override
    public @Nullable String getContentType() {
        return getHeader("Content-Type");
    }

    @Override
    public @Nullable String getHeader(String name) {
        return getHeaders(name).stream().findFirst().orElse(null);
    }

    /** Browsers write a file's name in UTF-8. */
    @Override
    public Collection<String> getHeaders(String name) {
        return upload.head().headers().all(name).stream()
                .map(value -> new String(value.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8))
                .toList();
    }

    @Override
    public Collection<String> getHeaderNames() {
        return upload.head().headers().toMap().keySet();
    }
}
