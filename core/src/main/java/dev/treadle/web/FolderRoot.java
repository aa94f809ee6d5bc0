package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.internal.base.Disk;
import dev.treadle.internal.base.FileRegion;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The files under a folder. A link is followed only if it leads to what could be served under its own name. */
final class FolderRoot implements Asset.Root {
    private final Path folder;

    /** The folder may itself be a link that a deployment switches. */
    private volatile Path realFolder;

    FolderRoot(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new NoSuchFileException(folder.toAbsolutePath().toString(), null, "not a folder to serve files from");
        }
        this.folder = folder.toAbsolutePath();
        this.realFolder = folder.toRealPath();
    }

    @Override
    public @Nullable Asset find(String path) throws IOException {
        try {
            Path named = folder.resolve(path);
            if (!Files.exists(named)) {
                return null;
            }
            Path real = named.toRealPath();
            if (!isInside(real)) {
                realFolder = folder.toRealPath();
                if (!isInside(real)) {
                    return null;
                }
            }
            BasicFileAttributes attributes =
                    Files.readAttributes(real, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return attributes.isRegularFile() || attributes.isDirectory() ? new File(real, attributes) : null;
        } catch (InvalidPathException | NoSuchFileException | AccessDeniedException _) {
            return null;
        }
    }

    /** Kubernetes links the files of a volume into a folder whose name starts with two dots. */
    private boolean isInside(Path real) {
        Path root = realFolder;
        if (!real.startsWith(root)) {
            return false;
        }
        for (int i = root.getNameCount(); i < real.getNameCount(); i++) {
            String name = real.getName(i).toString();
            if (StaticFiles.isHidden(name) && !(name.startsWith("..") && i < real.getNameCount() - 1)) {
                return false;
            }
        }
        return true;
    }

    private record File(Path path, BasicFileAttributes attributes) implements Asset {
        @Override
        public boolean isFolder() {
            return attributes.isDirectory();
        }

        @Override
        public long size() {
            return attributes.size();
        }

        @Override
        public Validators validators() {
            FileTime time = attributes.lastModifiedTime();
            return new Validators(
                    "\"" + Long.toHexString(time.to(TimeUnit.MICROSECONDS)) + "-" + Long.toHexString(size()) + "\"",
                    Optional.of(time.toInstant()));
        }

        @Override
        public Body open(ByteRange range, Disk disk) throws IOException {
            FileChannel channel = FileChannel.open(path, LinkOption.NOFOLLOW_LINKS);
            Body body = null;
            try {
                if (channel.size() != size()) {
                    throw new StaticFiles.ChangedException(path);
                }
                if (range.length() <= SMALL_BYTES) {
                    return Body.of(new FileRegion(channel, range.offset(), range.length()).readAll());
                }
                body = Body.opened(new FileRegion(channel, range.offset(), range.length(), disk));
                return body;
            } finally {
                if (body == null) {
                    channel.close();
                }
            }
        }
    }
}
