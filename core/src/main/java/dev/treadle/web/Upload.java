package dev.treadle.web;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.Disk;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/** A file of a form, in memory or in a temporary file that only this user can read. It lasts as long as its form. */
public final class Upload {
    private static final Disk DISK = new DiskPool("treadle-uploads");

    private final PartHead head;

    // Guarded by this. Once it is moved or discarded it has neither bytes nor a file, whatever its size.
    private byte @Nullable [] bytes;
    private @Nullable Path file;
    private long size;

    private Upload(PartHead head, byte @Nullable [] bytes, @Nullable Path file) {
        this.head = head;
        this.bytes = bytes;
        this.file = file;
        this.size = bytes == null ? 0 : bytes.length;
    }

    static Upload inMemory(PartHead head, byte[] bytes) {
        return new Upload(head, bytes, null);
    }

    static Upload onDisk(PartHead head, Path folder) throws IOException {
        return new Upload(head, null, DISK.call(() -> Files.createTempFile(folder, "treadle-upload-", ".tmp")));
    }

    OutputStream openForWriting() throws IOException {
        Path path = path();
        OutputStream out = DISK.call(() -> Files.newOutputStream(path, StandardOpenOption.WRITE));
        return new BulkOutputStream() {
            @Override
            protected void writeSome(byte[] from, int offset, int length) throws IOException {
                grow(DISK.call(() -> {
                    out.write(from, offset, length);
                    return length;
                }));
            }

            @Override
            public void close() throws IOException {
                out.close();
            }
        };
    }

    private synchronized void grow(int count) {
        size += count;
    }

    private synchronized byte @Nullable [] bytes() {
        return bytes;
    }

    private synchronized Path path() {
        if (file == null) {
            throw new IllegalStateException("the upload has been moved, or its request has ended");
        }
        return file;
    }

    /** Its field, its name on the client, and its headers. */
    public PartHead head() {
        return head;
    }

    /** See {@link PartHead#fileName}. */
    public String fileName() {
        return head.fileName().orElseThrow();
    }

    public synchronized long size() {
        return size;
    }

    /** The content, to read or to send on. Each call gives a body of its own. */
    public Body content() throws IOException {
        byte[] content = bytes();
        return content != null ? Body.of(content) : Body.of(path());
    }

    /**
     * Keeps the content at a path of the application's choosing, with no copy if that is on the same file system. Only this
     * user can read it there.
     *
     * @throws FileAlreadyExistsException rather than replace a file
     */
    public void moveTo(Path target) throws IOException {
        byte[] content = bytes();
        DISK.call(() -> content != null ? Files.write(createPrivate(target), content) : Files.move(path(), target));
        take();
    }

    private static Path createPrivate(Path target) throws IOException {
        return target.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? Files.createFile(
                        target, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                : Files.createFile(target);
    }

    private synchronized @Nullable Path take() {
        Path taken = file;
        file = null;
        bytes = null;
        return taken;
    }

    void discard() {
        Path taken = take();
        try {
            if (taken != null) {
                delete(taken);
            }
        } catch (IOException | RuntimeException e) {
            Form.LOG.fault("removing " + taken + " failed", e);
        }
    }

    private static void delete(Path file) throws IOException {
        try {
            Cancellation.<Boolean, IOException>shield(() -> DISK.call(() -> Files.deleteIfExists(file)));
        } catch (InterruptedIOException | LimitExceededException | CancelledException _) {
            Files.deleteIfExists(file); // Holding a carrier is better than leaving the file.
        }
    }
}
