package dev.treadle.microprofile;

import java.io.File;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The application's classes. Only the jar or folder of a class that it names is read, and only below that class's package. */
final class Discovery {
    private static final String SUFFIX = ".class";

    private final Set<Class<?>> classes = new LinkedHashSet<>();

    Discovery(List<Class<?>> anchors, List<Class<?>> added) throws IOException {
        for (Class<?> anchor : anchors) {
            for (String file : filesBeside(anchor)) {
                load(file.substring(0, file.length() - SUFFIX.length()).replace('/', '.'), anchor.getClassLoader());
            }
        }
        classes.addAll(added);
    }

    List<Class<?>> all() {
        return List.copyOf(classes);
    }

    @SafeVarargs
    final List<Class<?>> annotated(Class<? extends Annotation>... annotations) {
        Set<Class<?>> found = new LinkedHashSet<>();
        for (Class<? extends Annotation> annotation : annotations) {
            classes.stream()
                    .filter(type -> type.isAnnotationPresent(annotation))
                    .forEach(found::add);
        }
        return List.copyOf(found);
    }

    private void load(String name, ClassLoader loader) {
        try {
            Class<?> type = Class.forName(name, false, loader);
            if (!type.isAnonymousClass() && !type.isLocalClass() && !type.isSynthetic()) {
                classes.add(type);
            }
        } catch (ClassNotFoundException | LinkageError e) {
            MicroProfile.LOG.log(System.Logger.Level.WARNING, name + " is left out, as it cannot be loaded: " + e);
        }
    }

    private static List<String> filesBeside(Class<?> anchor) throws IOException {
        Path root = rootOf(anchor);
        String folder =
                anchor.getPackageName().isEmpty() ? "" : anchor.getPackageName().replace('.', '/') + "/";
        if (Files.isDirectory(root)) {
            try (Stream<Path> files = Files.walk(root.resolve(folder))) {
                return classFiles(
                        files.map(file -> root.relativize(file).toString().replace(File.separatorChar, '/')), folder);
            }
        }
        try (ZipFile jar = new ZipFile(root.toFile())) {
            return classFiles(jar.stream().map(ZipEntry::getName), folder);
        }
    }

    /** A dash marks what is no class: a package-info, a module-info, or anything in META-INF. */
    private static List<String> classFiles(Stream<String> names, String folder) {
        return names.filter(name -> name.startsWith(folder) && name.endsWith(SUFFIX) && !name.contains("-"))
                .sorted()
                .toList();
    }

    private static Path rootOf(Class<?> anchor) throws IOException {
        CodeSource source = anchor.getProtectionDomain().getCodeSource();
        if (source == null
                || source.getLocation() == null
                || !source.getLocation().getProtocol().equals("file")
                || source.getLocation().getPath().endsWith(".java")) {
            throw new IOException(anchor.getName() + " is in no plain jar or folder, so its package cannot be scanned; "
                    + "list the classes with MicroProfile.builder().add(...)");
        }
        try {
            return Path.of(source.getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IOException(e);
        }
    }
}
