package dev.treadle.servlet;

import dev.treadle.web.StaticFiles;
import jakarta.servlet.ServletException;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.JarURLConnection;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An application's files: those of its document root, then the class path's {@code META-INF/resources}. It has a temporary folder too. */
final class Resources implements Closeable {
    private static final String IN_JARS = "META-INF/resources";

    private final @Nullable Path root;
    private final ClassLoader loader;
    private final Path temporary;

    Resources(@Nullable Path root, ClassLoader loader) throws ServletException {
        this.root = root;
        this.loader = loader;
        if (root != null && !Files.isDirectory(root)) {
            throw new ServletException(
                    "the document root " + root + " is not a folder, and Treadle deploys no WAR files");
        }
        if (root != null && Files.exists(root.resolve("WEB-INF/web.xml"))) {
            throw new ServletException("Treadle does not read " + root.resolve("WEB-INF/web.xml")
                    + ": register what it declares in code, and remove it");
        }
        try {
            temporary = Files.createTempDirectory("treadle-servlet-");
        } catch (IOException e) {
            throw new ServletException(
                    "a servlet context needs a temporary folder, and java.io.tmpdir cannot hold one", e);
        }
    }

    /** Whether no client may ask for a path. Some file systems ignore case. */
    static boolean isPrivate(String path) {
        return isIn(path, "/WEB-INF") || isIn(path, "/META-INF");
    }

    private static boolean isIn(String path, String folder) {
        int end = folder.length();
        return (path.length() == end || (path.length() > end && path.charAt(end) == '/'))
                && path.regionMatches(true, 0, folder, 0, end);
    }

    Path temporaryFolder() {
        return temporary;
    }

    List<StaticFiles> roots() throws ServletException {
        try {
            StaticFiles inJars = StaticFiles.classPath(loader, IN_JARS);
            return root == null ? List.of(inJars) : List.of(StaticFiles.folder(root), inJars);
        } catch (IOException e) {
            throw new ServletException(e);
        }
    }

    /** A path without its first slash and its dots. Null if it leads outside. */
    private static @Nullable String relative(String path) {
        try {
            Path inside = Path.of(path.replaceFirst("^/+", "")).normalize();
            return inside.startsWith("..") || inside.getRoot() != null
                    ? null
                    : inside.toString().replace(File.separatorChar, '/');
        } catch (InvalidPathException _) {
            return null;
        }
    }

    /** Where a path would be under the document root. */
    @Nullable
    Path file(String path) {
        String name = relative(path);
        return root == null || name == null ? null : root.resolve(name);
    }

    @Nullable
    URL find(String path) throws MalformedURLException {
        if (!path.startsWith("/")) {
            throw new MalformedURLException("the path of a resource must start with a slash");
        }
        Path file = file(path);
        if (file != null && Files.exists(file)) {
            return file.toUri().toURL();
        }
        String name = relative(path);
        return name == null ? null : loader.getResource(IN_JARS + "/" + name);
    }

    /** What is directly in a folder, with a slash after each folder. Null if that is nothing. */
    @Nullable
    Set<String> list(String path) {
        String name = relative(path);
        if (name == null) {
            return null;
        }
        Set<String> found = new TreeSet<>();
        String shown = name.isEmpty() ? "/" : "/" + name + "/";
        try {
            if (root != null) {
                listFolder(root.resolve(name), shown, found);
            }
            for (URL url : Collections.list(loader.getResources(IN_JARS + shown))) {
                if (url.getProtocol().equals("file")) {
                    listFolder(Path.of(URI.create(url.toString())), shown, found);
                } else if (url.openConnection() instanceof JarURLConnection jar) {
                    listJar(jar.getJarFile(), shown, found);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return found.isEmpty() ? null : found;
    }

    private static void listFolder(Path folder, String shown, Set<String> found) throws IOException {
        if (Files.isDirectory(folder)) {
            try (Stream<Path> files = Files.list(folder)) {
                files.forEach(file -> found.add(shown + file.getFileName() + (Files.isDirectory(file) ? "/" : "")));
            }
        }
    }

    private static void listJar(JarFile jar, String shown, Set<String> found) {
        String prefix = IN_JARS + shown;
        jar.stream()
                .map(JarEntry::getName)
                .filter(entry -> entry.startsWith(prefix) && !entry.equals(prefix))
                .forEach(entry -> {
                    int slash = entry.indexOf('/', prefix.length());
                    found.add(entry.substring(IN_JARS.length(), slash < 0 ? entry.length() : slash + 1));
                });
    }

    /** What the application has left in the temporary folder stays: it may be an upload that was saved by a relative name. */
    @Override
    public void close() throws IOException {
        try {
            Files.deleteIfExists(temporary);
        } catch (DirectoryNotEmptyException _) {
            ServletContainer.LOG.log(Level.DEBUG, "{0} is kept, since it has files", temporary);
        }
    }
}
