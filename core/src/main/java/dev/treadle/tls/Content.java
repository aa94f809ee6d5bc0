package dev.treadle.tls;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;

/** What a file held when it was read. */
final class Content {
    private static final int MAX_BYTES = 16 << 20;

    private final Path path;
    private final byte[] bytes;

    private Content(Path path, byte[] bytes) {
        this.path = path;
        this.bytes = bytes;
    }

    static Content read(Path path) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(path)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new IOException(path + " does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException(path + " cannot be read: permission denied", e);
        } catch (IOException e) {
            throw new IOException(path + " cannot be read: " + e.getMessage(), e);
        }
        if (bytes.length == 0) {
            throw new IOException(path + " is empty");
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException(path + " exceeds " + MAX_BYTES + " bytes, too much for keys or certificates");
        }
        return new Content(path, bytes);
    }

    Path path() {
        return path;
    }

    /** Not a copy. */
    byte[] bytes() {
        return bytes;
    }

    boolean sameAs(Content other) {
        return Arrays.equals(bytes, other.bytes);
    }

    /** An error that starts with the file's name. The problem must quote nothing from a key. */
    IOException error(String problem) {
        return new IOException(path + " " + problem);
    }
}
