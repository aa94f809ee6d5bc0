package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.Disk;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.UriPath;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The resources under a folder of the class path, whether that is in jars or on disk. */
final class ClassPathRoot implements Asset.Root {
    private static final Pattern ESCAPED_SURROGATES = Pattern.compile("%ed%a.%..%ed%b.%..");

    private final ClassLoader loader;
    private final String prefix;
    private final Map<Path, FolderRoot> folders = new ConcurrentHashMap<>();

    ClassPathRoot(ClassLoader loader, String folder) {
        this.loader = loader;
        this.prefix = folder.replaceAll("^/+|/+$", "") + "/";
        if (prefix.equals("/") || Arrays.stream(prefix.split("/")).anyMatch(UriPath::isDots)) {
            throw new IllegalArgumentException(
                    "name a folder of the class path; " + Log.quote(folder) + " would serve its classes");
        }
    }

    @Override
    public @Nullable Asset find(String path) throws IOException {
        URL url = loader.getResource(prefix + path);
        if (url == null) {
            return null;
        }
        url = repaired(url);
        if (url.getProtocol().equals("file")) {
            return folderOf(url, path).find(path);
        }
        URLConnection connection = url.openConnection();
        if (!(connection instanceof JarURLConnection jar)) {
            throw new IOException("only jars and folders can be served from the class path, not " + url.getProtocol());
        }
        jar.setUseCaches(true); // Otherwise each request would open the jar, and leave it open.
        JarEntry entry = jar.getJarEntry();
        return entry == null ? null : new Entry(jar, entry);
    }

    /** The JDK's loaders escape each half of a surrogate pair on its own, which its URL handlers then cannot read. */
    private static URL repaired(URL url) throws IOException {
        Matcher pairs = ESCAPED_SURROGATES.matcher(url.toString());
        if (!pairs.find()) {
            return url;
        }
        return uriOf(pairs.replaceAll(pair -> {
                    byte[] bytes = HexFormat.of().withPrefix("%").parseHex(pair.group());
                    return PercentEncoding.escapeReserved(new String(bytes, Charset.forName("CESU-8")));
                }))
                .toURL();
    }

    private FolderRoot folderOf(URL resource, String path) throws IOException {
        Path folder = Path.of(uriOf(resource.toString()));
        for (int depth = path.split("/", -1).length; depth > 0; depth--) {
            folder = Objects.requireNonNull(folder.getParent());
        }
        FolderRoot root = folders.get(folder);
        if (root == null) {
            root = new FolderRoot(folder);
            folders.put(folder, root);
        }
        return root;
    }

    /** A loader that was given {@code File.toURL()} leaves the spaces in its own folder unescaped. */
    private static URI uriOf(String url) {
        return URI.create(url.replace(" ", "%20"));
    }

    private record Entry(JarURLConnection jar, JarEntry entry) implements Asset {
        @Override
        public boolean isFolder() {
            return entry.isDirectory();
        }

        @Override
        public long size() {
            return entry.getSize();
        }

        /** No date, since a reproducible build gives every version the same one. */
        @Override
        public Validators validators() {
            return Validators.of("\"" + Long.toHexString(entry.getCrc()) + "-" + Long.toHexString(size()) + "\"");
        }

        @Override
        public Body open(ByteRange range, Disk disk) throws IOException {
            InputStream in = jar.getInputStream();
            Body body = null;
            try {
                in.skipNBytes(range.offset());
                if (range.length() <= SMALL_BYTES) {
                    return Body.of(in.readNBytes((int) range.length()));
                }
                body = Body.of(new Slice(in, range.length(), disk), range.length());
                return body;
            } finally {
                if (body == null) {
                    in.close();
                }
            }
        }
    }

    private static final class Slice extends BulkInputStream {
        private final InputStream in;
        private final Disk disk;
        private long left;

        Slice(InputStream in, long length, Disk disk) {
            this.in = in;
            this.left = length;
            this.disk = disk;
        }

        @Override
        protected int readSome(byte[] into, int offset, int length) throws IOException {
            int count = left == 0 ? 0 : disk.call(() -> in.readNBytes(into, offset, (int) Math.min(length, left)));
            left -= count;
            return count == 0 ? -1 : count;
        }

        @Override
        public int available() {
            return (int) Math.min(left, Integer.MAX_VALUE);
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
