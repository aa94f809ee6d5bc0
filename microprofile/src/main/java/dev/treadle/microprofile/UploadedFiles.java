package dev.treadle.microprofile;

import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.MultivaluedMap;
import jakarta.ws.rs.ext.MessageBodyReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Reads a body into a temporary file that ends with its request. Jersey's own reader never deletes one. */
final class UploadedFiles implements MessageBodyReader<File> {
    @Override
    public boolean isReadable(Class<?> type, Type generic, Annotation[] annotations, MediaType media) {
        return type == File.class;
    }

    @Override
    public File readFrom(
            Class<File> type,
            Type generic,
            Annotation[] annotations,
            MediaType media,
            MultivaluedMap<String, String> headers,
            InputStream in)
            throws IOException {
        RequestBeans request = Objects.requireNonNull(RequestBeans.current(), "the request has ended");
        Path file = Files.createTempFile("treadle-upload", null);
        request.atEnd(() -> delete(file));
        try (OutputStream out = Files.newOutputStream(file)) {
            in.transferTo(out);
        }
        return file.toFile();
    }

    private static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            MicroProfile.LOG.log(System.Logger.Level.WARNING, "an uploaded file cannot be deleted", e);
        }
    }
}
