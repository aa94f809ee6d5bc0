package dev.treadle.config;

import static dev.treadle.config.Loaded.fault;
import static dev.treadle.config.Loaded.map;
import static dev.treadle.config.Loaded.shown;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FilesTest {
    @TempDir
    Path folder;

    private Configuration properties(String text) throws IOException {
        return Loaded.file(folder.resolve("a.properties"), text);
    }

    private Configuration yaml(String text) throws IOException {
        return Loaded.file(folder.resolve("a.yaml"), text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r"})
    void propertiesAreReadWithAnyLineEndsAndSpacing(String end) throws IOException {
        Configuration config = properties("""
                \uFEFFtreadle.server.port = 81\t
                # a comment \\
                  treadle.server.trusted-proxies: 10.0.0.0/8, \\
                     ::1
                treadle.server.read-timeout\u00a0=\u00a05s
                greeting=grüß
                """.replace("\n", end));
        assertThat(shown(config))
                .isEqualTo(map(
                        "treadle.server.port=81",
                        "treadle.server.trusted-proxies=10.0.0.0/8, ::1",
                        "treadle.server.read-timeout=5s",
                        "greeting=hidden"));
        assertThat(config.value("greeting")).hasValue("grüß");
    }

    @Test
    void yamlHasNestingListsMergesProfilesAndScalarsAsWritten() throws IOException {
        Configuration config = yaml("""
                smallrye.config.profile: dev
                base: &base
                  timeout: 5s
                  gzip: no
                treadle:
                  server:
                    port: 010
                    trusted-proxies: [10.0.0.0/8, "::1"]
                    deadline:
                    tls:
                      # certificate: later.pem
                  clients:
                    billing:
                      <<: *base
                      timeout: 6s
                ---
                "%dev":
                  treadle.server.threads: 3
                ---
                """);
        assertThat(shown(config))
                .containsAllEntriesOf(map(
                        "treadle.server.port=010",
                        "treadle.server.trusted-proxies=10.0.0.0/8,::1",
                        "treadle.clients.billing.timeout=6s",
                        "treadle.clients.billing.gzip=no",
                        "treadle.server.threads=3"));
        assertThat(shown(yaml("# nothing yet"))).isEmpty();
    }

    @Test
    void everyFaultIsListedWithItsFileAndLine() {
        String file = "the file " + folder.resolve("a.properties");
        assertThat(fault(() -> properties("a=\\\n b\ntreadle.server.prot=1\n\ntreadle.client.timeout=30\n"))
                        .lines())
                .containsExactly(
                        "2 faults in the configuration:",
                        "  treadle.client.timeout (from " + file
                                + ", line 5): '30' is not a duration with a unit, such as 250ms, 30s or 1h30m",
                        "  treadle.server.prot (from " + file
                                + ", line 3) is not a setting; the nearest is treadle.server.port");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            treadle:~server:~  port: 1                      | line 3) is not read by Treadle; its own key is treadle.server.port
            treadle:~  server:~  port: 1                    | line 3) is not a setting; the nearest is treadle.server.port
            app:~  treadle:~    server:~      port: 1       | line 4) is not a setting; the nearest is treadle.server.port
            treadle:~  server:~    port:~      host: x      | line 4) is not a setting
            treadle:~  server:~    prot:                    | line 3) is not a setting
            treadle:~  server:~    - port: 1                | line 3) is not a setting
            treadle:~  server:~    port:1                   | line 3) is not a setting
            treadle:~  server:~    port: 1~     host: x     | at line 4, mapping values are not allowed
            treadle:~\tserver: 1                            | at line 2, found character
            app:~  name:\u00a0shop                          | line 2 has a no-break space
            app:~\u00a0\u00a0name: shop                     | line 2 has a no-break space
            treadle.server.port=1                           | it must be keys and values
            treadle.server.port: 1~treadle.server.port: 2   | two values, at lines 1 and 2
            treadle.server.port: x                          | line 1): 'x' is not a whole number
            a: &a [[*a]]                                    | nested over 50 deep
            password: *hunter2                              | at line 1, found undefined alias
            password: !hunter2                              | at line 1, a value that starts with ! or & needs quotes
            password: &hunter2                              | at line 1, a value that starts with ! or & needs quotes
            password: !hunter2!x                            | at line 1
            password: "hunter2                              | at line 1
            """)
    void misshapenYamlIsRefusedWithoutBeingQuoted(String text, String problem) {
        assertThat(fault(() -> yaml(text.replace('~', '\n'))))
                .contains("a.yaml", problem)
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            treadle.server.port=1~treadle.server.port=2   | two values, at lines 1 and 2
            ;treadle.server.port=1                        | is not a setting
            "treadle.server.port"=1                       | is not a setting
            treadle.server.host="0.0.0.0"                 | no quotes around it
            treadle.server.access-log=stdout # for now    | no comment after it
            treadle.server.access-log=C:\\logs\\web.log   | line 1 has a \\ that would be lost
            treadle.server.access-log=C:\\temp            | it is not a path
            a=1~b=C:\\users                               | line 2 has a \\u
            """)
    void misshapenPropertiesAreRefused(String text, String problem) {
        assertThat(fault(() -> properties(text.replace('~', '\n')))).contains("a.properties", problem);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-16LE"})
    void anotherEncodingIsRefused(Charset charset) throws IOException {
        Path file = Files.writeString(folder.resolve("a.properties"), "a=é", charset);
        assertThat(fault(() -> Configuration.load(file))).contains("it is not UTF-8");
    }

    @Test
    void aNamedFileMustExist() {
        assertThat(fault(() -> Configuration.load(folder.resolve("no.yaml")))).contains("there is no " + folder);
    }

    @Test
    void onlyKnownAndListedValuesAreVisible() throws IOException {
        Configuration config = properties("""
                db.password=hunter2
                db.pool=5
                loop=${loop}
                treadle.client.proxy-user=hunter2
                treadle.client.proxy-password=hunter2
                treadle.client.base-uri=https://hooks.example/${db.password}
                %prod.treadle.server.tls.password=hunter2
                """);
        assertThat(config.visible("db.pool").toString())
                .contains("db.pool=Optional[5]", "db.password=Optional.empty", "https://hooks.example/${db.password}")
                .doesNotContain("hunter2", "java.home", "PATH");
    }

    @Test
    void thePathOfABaseUriThatIsInNoFileIsHidden() {
        Configuration config =
                Configuration.of(Map.of("treadle.clients.hooks.base-uri", "https://hooks.example/T0/hunter2"));

        assertThat(config.visible())
                .containsEntry("treadle.clients.hooks.base-uri", Optional.of("https://hooks.example/(hidden)"));
    }

    @Test
    void aRealProcessRanksItsSourcesAndWarnsOfNearMisses() throws Exception {
        String[] places = {
            "config/application.yaml",
            "application-prod.properties",
            "application.properties",
            "application.yml",
            "classes/application.properties"
        };
        String[] settings = {
            "port",
            "threads",
            "max-requests",
            "max-streams",
            "max-header-count",
            "max-queued-requests",
            "max-concurrent-streams"
        };
        for (int rank = 3; rank <= 7; rank++) {
            StringBuilder text = new StringBuilder("server.host: x\ntreadle.limits.ordres.queue: 1\n");
            for (int i = 0; i < rank; i++) {
                text.append("treadle.server.")
                        .append(settings[i])
                        .append(": ")
                        .append(rank)
                        .append('\n');
            }
            Path file = folder.resolve(places[rank - 3]);
            Files.createDirectories(file.getParent());
            Files.writeString(file, text);
        }
        ProcessBuilder launch = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dtreadle.server.Port=1",
                        "-cp",
                        "classes" + File.pathSeparator + System.getProperty("java.class.path"),
                        Show.class.getName())
                .directory(folder.toFile())
                .redirectErrorStream(true);
        launch.environment()
                .putAll(map(
                        "SMALLRYE_CONFIG_PROFILE=prod",
                        "TREADLE_SERVER_PORT=2",
                        "TREADLE_SERVER_THREADS=2",
                        "TREADLE_PORT=tcp://192.0.2.1:80"));
        String output = new String(launch.start().getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        for (int i = 0; i < settings.length; i++) {
            assertThat(output).contains("treadle.server." + settings[i] + "=" + (i + 1));
        }
        assertThat(output)
                .contains(
                        "server.host (from the file application.properties on the class path, line 1) is not read by Treadle")
                .contains("line 2) does not apply to orders", "threads of ours: []");
    }

    static final class Show {
        static void main() {
            Configuration config = Configuration.load();
            System.out.println(shown(config));
            System.out.println("threads of ours: "
                    + Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().startsWith("treadle"))
                            .toList());
            config.limit("orders", limit -> limit.concurrency(1));
        }
    }
}
