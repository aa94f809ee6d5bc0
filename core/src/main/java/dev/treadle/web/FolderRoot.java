package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.internal.base.Disk;
import dev.treadle.internal.base.FileRegion;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The files under a folder. A link is followed only if it leads to what could be served under its own name. */
final class FolderRoot implements Asset.Root {
    /** Reproducible images give every version of a file one date, in 1970 or 1980. */
    private static final Instant FIRST_REAL_DATE = Instant.parse("1981-01-01T00:00:00Z");

    private final Path folder;

    FolderRoot(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new NoSuchFileException(folder.toAbsolutePath().toString(), null, "not a folder to serve files from");
        }
        this.folder = folder.toAbsolutePath();
    }

    @Override
    public @Nullable Asset find(String path) throws IOException {
        try {
            // Where no step is a link, the file is inside. Resolving whole paths costs several times as much.
            Path at = folder;
            BasicFileAttributes attributes = null;
            for (String name : path.split("/", -1)) {
                at = at.resolve(name);
                attributes = attributesOf(at);
                // Windows calls a junction "other", and has short names for hidden files.
                if (attributes.isSymbolicLink() || attributes.isOther() || name.contains("~")) {
                    return findThroughLinks(path);
                }
            }
            return assetOf(at, Objects.requireNonNull(attributes));
        } catch (InvalidPathException | FileSystemException _) {
            return null;
        }
    }

    private @Nullable Asset findThroughLinks(String path) throws IOException {
        Path root = folder.toRealPath(); // It may itself be a link that a deployment switches.
        Path real = root.resolve(path).toRealPath();
        return isInside(root, real) ? assetOf(real, attributesOf(real)) : null;
    }

    private static BasicFileAttributes attributesOf(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    }

    private static @Nullable Asset assetOf(Path path, BasicFileAttributes attributes) {
        return attributes.isRegularFile() || attributes.isDirectory() ? new File(path, attributes) : null;
    }

    /** Kubernetes links the files of a volume into a folder whose name starts with two dots. */
    private static boolean isInside(Path root, Path real) {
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
        public Validators validators() throws IOException {
            FileTime time = attributes.lastModifiedTime();
            if (time.toInstant().isBefore(FIRST_REAL_DATE)
                    && path.getFileSystem().supportedFileAttributeViews().contains("unix")) {
                return Validators.of(etag((FileTime) Files.getAttribute(path, "unix:ctime")));
            }
            return new Validators(etag(time), Optional.of(time.toInstant()));
        }

        private String etag(FileTime time) {
            return "\"" + Long.toHexString(time.to(TimeUnit.MICROSECONDS)) + "-" + Long.toHexString(size()) + "\"";
        }

        @Override
        public Body open(ByteRange range, Disk disk) throws IOException {
            FileChannel channel = FileChannel.open(path, LinkOption.NOFOLLOW_LINKS);
            Body body = null;
            try {
                if (channel.size() != size() && !hasOnlyGrown(channel)) {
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

        /** As a log does, which would never hold still. It is served as far as it was measured. */
        private boolean hasOnlyGrown(FileChannel channel) throws IOException {
            Object key = Files.readAttributes(path, BasicFileAttributes.class).fileKey();
            return channel.size() > size() && key != null && key.equals(attributes.fileKey());
        }
    }
}
