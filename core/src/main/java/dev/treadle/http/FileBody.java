package dev.treadle.http;

import dev.treadle.internal.base.FileRegion;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.OptionalLong;

/** A file, or a part of one. It holds nothing open between uses, so one that is never sent leaks nothing. */
final class FileBody extends Body {
    private final Path file;
    private final long offset;
    private final long length;
    private final boolean whole;

    private FileBody(Path file, long offset, long length, boolean whole) {
        this.file = file;
        this.offset = offset;
        this.length = length;
        this.whole = whole;
    }

    static Body whole(Path file) throws IOException {
        return new FileBody(file, 0, sizeOf(file), true);
    }

    static Body part(Path file, long offset, long length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sizeOf(file));
        return new FileBody(file, offset, length, false);
    }

    private static long sizeOf(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new NoSuchFileException(file.toString(), null, "not a regular file that this process can see");
        }
        return Files.size(file);
    }

    @Override
    public OptionalLong length() {
        return OptionalLong.of(length);
    }

    @Override
    public FileRegion openFile() throws IOException {
        FileChannel channel = FileChannel.open(file);
        try {
            // The file may have been replaced since it was measured. Only the open file's size fits its content.
            return new FileRegion(channel, offset, whole ? channel.size() : length);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    public InputStream stream() throws IOException {
        return openFile().stream();
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        try (InputStream in = stream()) {
            in.transferTo(out);
        }
    }

    @Override
    public byte[] bytes() throws IOException {
        try (FileRegion region = openFile()) {
            return region.readAll();
        }
    }
}
