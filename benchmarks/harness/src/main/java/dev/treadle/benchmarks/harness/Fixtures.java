package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.benchmarks.common.Setup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import javax.net.SocketFactory;

/** Files that servers and loads read. They are made on first use and kept, since printed commands name them. */
final class Fixtures {
    private static final Path FOLDER = Locations.BENCHMARKS.resolve("harness/target/fixtures");
    private static final Path KEY_STORE = FOLDER.resolve(Setup.KEY_STORE);

    private Fixtures() {}

    /** The folder, with all that a server looks for in it. */
    static Path forServers() throws IOException, InterruptedException {
        filler(Setup.FILE_BYTES);
        Files.createDirectories(FOLDER.resolve(Setup.STATIC_FILES));
        if (!Files.exists(KEY_STORE)) {
            Child.outputOf(List.of(
                    Locations.jdkTool("keytool"),
                    "-genkeypair",
                    "-alias",
                    Setup.KEY_ALIAS,
                    "-keyalg",
                    "EC",
                    "-groupname",
                    "secp256r1",
                    "-dname",
                    "CN=localhost",
                    "-validity",
                    "3650",
                    "-storepass",
                    Setup.KEY_STORE_PASSWORD,
                    "-keystore",
                    KEY_STORE.toString()));
        }
        return FOLDER;
    }

    /** A file of that many {@code x}. */
    static Path filler(int bytes) throws IOException {
        return filler(Setup.fileName(bytes), bytes);
    }

    static Path filler(String name, int bytes) throws IOException {
        return once(name, () -> "x".repeat(bytes).getBytes(UTF_8));
    }

    /** Writes a file unless it is there. It gets its name only when it is whole. */
    static Path once(String name, Supplier<byte[]> content) throws IOException {
        Path file = FOLDER.resolve(name);
        return Files.exists(file) ? file : Files.move(write("partial", content.get()), file);
    }

    static Path write(String name, String text) throws IOException {
        return write(name, text.getBytes(UTF_8));
    }

    static Path write(String name, byte[] content) throws IOException {
        return Files.write(Files.createDirectories(FOLDER).resolve(name), content);
    }

    /** Makes TLS sockets that trust the servers' certificate and no other. */
    static SocketFactory tlsSockets() throws IOException {
        return Setup.trusting(KEY_STORE).getSocketFactory();
    }
}
