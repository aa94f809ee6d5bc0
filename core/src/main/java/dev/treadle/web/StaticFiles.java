package dev.treadle.web;

import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.UriPath;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Serves the files of a folder or of the class path, with validators and ranges. Give it a route that ends in a wildcard.
 * Immutable.
 *
 * {@snippet :
 * Router.builder().get("/assets/*", StaticFiles.folder(Path.of("public")).precompressed())
 * }
 *
 * <p>It serves nothing outside its root, by any spelling or link, and no name that starts with a dot other than {@code
 * .well-known}. It lists no folder. Each root reads on platform threads of its own, so a slow disk delays only its requests.
 */
public final class StaticFiles implements Handler {
    private static final int MAX_TRIES = 3;

    private final Asset.Root root;
    private final DiskPool disk;
    private final String index;
    private final @Nullable String fallback;
    private final boolean precompressed;
    private final UnaryOperator<String> cacheControl;
    private final Map<String, String> types;

    /** A file was replaced between its measuring and its opening. */
    static final class ChangedException extends IOException {
        private static final long serialVersionUID = 1L;

        ChangedException(Path file) {
            super(file + " keeps changing");
        }
    }

    private StaticFiles(
            Asset.Root root,
            DiskPool disk,
            String index,
            @Nullable String fallback,
            boolean precompressed,
            UnaryOperator<String> cacheControl,
            Map<String, String> types) {
        this.root = root;
        this.disk = disk;
        this.index = index;
        this.fallback = fallback;
        this.precompressed = precompressed;
        this.cacheControl = cacheControl;
        this.types = types;
    }

    private static StaticFiles of(Asset.Root root, Object name) {
        return new StaticFiles(
                root, new DiskPool("files of " + name), "index.html", null, false, _ -> "no-cache", Map.of());
    }

    /**
     * The files under a folder.
     *
     * @throws NoSuchFileException if there is no such folder
     */
    public static StaticFiles folder(Path folder) throws IOException {
        return of(new FolderRoot(folder), folder);
    }

    /** The resources under a folder, such as {@code public}, of this thread's context class loader. */
    public static StaticFiles classPath(String folder) {
        return classPath(
                Objects.requireNonNullElse(
                        Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader()),
                folder);
    }

    public static StaticFiles classPath(ClassLoader loader, String folder) {
        return of(new ClassPathRoot(loader, folder), folder);
    }

    /** The file that stands for its folder, in place of {@code index.html}. */
    public StaticFiles index(String name) {
        return new StaticFiles(root, disk, checkPath("index", name), fallback, precompressed, cacheControl, types);
    }

    /**
     * The page of a single-page application, such as {@code index.html}. It answers for a path that has no file, if that
     * has no extension or the client asks for HTML by name, so a missing script is still a 404.
     */
    public StaticFiles fallback(String page) {
        return new StaticFiles(root, disk, index, checkPath("fallback", page), precompressed, cacheControl, types);
    }

    /** Sends {@code app.js.br} or {@code app.js.gz} for {@code app.js}, where it is there and the client takes it. */
    public StaticFiles precompressed() {
        return new StaticFiles(root, disk, index, fallback, true, cacheControl, types);
    }

    /** {@code Cache-Control} for every file. The default, {@code no-cache}, has a browser ask whether its copy is current. */
    public StaticFiles cacheControl(String value) {
        Objects.requireNonNull(value);
        return cacheControl(_ -> value);
    }

    /** {@code Cache-Control} by a file's path under the root, such as {@code js/app.js}. */
    public StaticFiles cacheControl(UnaryOperator<String> byPath) {
        return new StaticFiles(root, disk, index, fallback, precompressed, Objects.requireNonNull(byPath), types);
    }

    /** The media type for an extension, which is given without its dot. */
    public StaticFiles contentType(String extension, String type) {
        Map<String, String> more = new HashMap<>(types);
        more.put(extension.toLowerCase(Locale.ROOT), type);
        return new StaticFiles(root, disk, index, fallback, precompressed, cacheControl, Map.copyOf(more));
    }

    private static String checkPath(String setting, String path) {
        String relative = path.replaceFirst("^/", "");
        if (relative.isEmpty() || !isServable(relative)) {
            throw new IllegalArgumentException(
                    setting + " " + Log.quote(path) + " is not the path of a file under the root");
        }
        return relative;
    }

    static boolean isHidden(String name) {
        return name.startsWith(".") && !name.equals(".well-known");
    }

    /** On Windows, a colon names a drive or another stream of a file, and a last dot or space is ignored. */
    private static boolean isServable(String path) {
        boolean windows = java.io.File.separatorChar == '\\';
        for (String name : path.split("/", -1)) {
            if (name.isEmpty() || isHidden(name) || name.contains("\\") || (windows && name.matches(".*(:.*|[. ])"))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public Response handle(Request request) throws IOException {
        if (!request.method().equals("GET") && !request.method().equals("HEAD")) {
            return Response.problem(Status.METHOD_NOT_ALLOWED, "this path allows GET, HEAD")
                    .withHeader("Allow", "GET, HEAD");
        }
        String path = pathOf(request);
        String name = path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
        if (!path.isEmpty() && !isServable(name)) {
            return notFound();
        }
        for (int tries = 1; ; tries++) {
            try {
                Response response = disk.call(() -> locate(request, name));
                if (response.isStreamed()) {
                    request.onComplete(response::close); // Its file is open, and the caller may drop it.
                }
                return response;
            } catch (ChangedException | NoSuchFileException | EOFException e) {
                if (tries == MAX_TRIES) {
                    throw e;
                }
            }
        }
    }

    /** What the route's wildcard matched, or else the whole path. */
    private static String pathOf(Request request) {
        String route = request.route().orElse("");
        if (route.endsWith("*") || route.endsWith("...}")) {
            return request.pathParam(
                    route.endsWith("*") ? "*" : route.substring(route.lastIndexOf('{') + 1, route.length() - 4));
        }
        // An escaped slash would reach a file that the router took for another path.
        return request.path().contains("%2F")
                ? "/"
                : UriPath.unescape(request.path().substring(1));
    }

    private Response locate(Request request, String path) throws IOException {
        boolean asFolder = request.path().endsWith("/");
        Asset asset = path.isEmpty() || asFolder ? null : root.find(path);
        if (asset != null && !asset.isFolder()) {
            return serve(request, path, asset);
        }
        String page = path.isEmpty() ? index : path + "/" + index;
        asset = root.find(page);
        if (asset != null && !asset.isFolder()) {
            return asFolder ? serve(request, page, asset) : withSlash(request);
        }
        boolean navigates = ContentTypes.extension(path).isEmpty()
                || request.header("Accept").orElse("").contains("text/html");
        asset = fallback == null || !navigates ? null : root.find(fallback);
        Response response =
                fallback == null || asset == null || asset.isFolder() ? notFound() : serve(request, fallback, asset);
        return fallback == null ? response : response.varyingBy("Accept");
    }

    /** So that the page's relative links work. The location is relative too, and so can name no other host. */
    private static Response withSlash(Request request) {
        String last = request.rawPath().substring(request.rawPath().lastIndexOf('/') + 1);
        return Response.redirect(
                Status.MOVED_PERMANENTLY,
                "./" + last + "/" + request.rawQuery().map(query -> "?" + query).orElse(""));
    }

    private static Response notFound() {
        return Response.problem(Status.NOT_FOUND, "there is no such file");
    }

    private Response serve(Request request, String path, Asset plain) throws IOException {
        Headers.Builder headers = Headers.builder().add("Cache-Control", cacheControl.apply(path));
        Asset asset = plain;
        String coding = null;
        if (precompressed) {
            headers.add("Vary", "Accept-Encoding");
            List<String> offers = new ArrayList<>(List.of("br", "gzip"));
            while (asset.equals(plain)
                    && (coding = Negotiation.encoding(request, offers.toArray(String[]::new))
                                    .orElse(null))
                            != null) {
                Asset packed = root.find(path + (coding.equals("br") ? ".br" : ".gz"));
                asset = packed == null || packed.isFolder() ? plain : packed;
                offers.remove(coding);
            }
        }
        Validators validators = asset.validators();
        if (coding != null) {
            validators =
                    new Validators("\"" + coding + "-" + validators.etag().substring(1), validators.lastModified());
        }
        Response settled = validators.check(request).orElse(null);
        if (settled != null) {
            return settled.status() == Status.NOT_MODIFIED
                    ? settled.withHeaders(headers.addAll(settled.headers()).build())
                    : settled;
        }
        String extension = ContentTypes.extension(path);
        headers.addAll(validators.headers())
                .add("Content-Type", types.containsKey(extension) ? types.get(extension) : ContentTypes.of(extension))
                .add("X-Content-Type-Options", "nosniff")
                .add("Accept-Ranges", "bytes");
        if (coding != null) {
            headers.add("Content-Encoding", coding);
        }
        return content(request, asset, validators, headers);
    }

    private Response content(Request request, Asset asset, Validators validators, Headers.Builder headers)
            throws IOException {
        long size = asset.size();
        String asked = request.method().equals("GET") ? request.header("Range").orElse(null) : null;
        ByteRange range = asked != null && validators.allowsRange(request) ? ByteRange.parse(asked, size) : null;
        if (range != null && range.length() == 0) {
            return Response.problem(Status.RANGE_NOT_SATISFIABLE).withHeader("Content-Range", range.contentRange(size));
        }
        if (range != null) {
            headers.add("Content-Range", range.contentRange(size));
        }
        try {
            return Response.of(
                    range == null ? Status.OK : Status.PARTIAL_CONTENT,
                    headers.build(),
                    asset.open(range == null ? new ByteRange(0, size) : range, disk.outlastingDisconnect()));
        } catch (AccessDeniedException _) {
            return notFound();
        }
    }
}
