package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.internal.base.CapturedLog;
import dev.treadle.tls.TestAuthority.Leaf;
import dev.treadle.tls.TestAuthority.PemFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReloadTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create().intermediate();
    private static final Duration ALWAYS = Duration.ofNanos(1);

    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.tls");

    @TempDir
    Path folder;

    private final Leaf first = AUTHORITY.issue("a.test");
    private final Leaf second = AUTHORITY.issue("a.test");

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void everySwapOfAKubernetesSecretIsFollowed() throws IOException {
        first.writePem(folder.resolve("v1"));
        Path data = Files.createSymbolicLink(folder.resolve("..data"), Path.of("v1"));
        Tls server = serving(new PemFiles(
                        Files.createSymbolicLink(folder.resolve("tls.crt"), Path.of("..data/tls.crt")),
                        Files.createSymbolicLink(folder.resolve("tls.key"), Path.of("..data/tls.key"))))
                .build();
        for (int version = 2; version <= 4; version++) {
            Leaf renewed = AUTHORITY.issue("a.test");
            renewed.writePem(folder.resolve("v" + version));
            Path link = Files.createSymbolicLink(folder.resolve("..data_tmp"), Path.of("v" + version));
            Files.move(link, data, StandardCopyOption.ATOMIC_MOVE);
            for (String name : List.of("tls.crt", "tls.key", "")) {
                Files.delete(folder.resolve("v" + (version - 1), name));
            }
            assertThat(served(server)).isEqualTo(renewed.chain());
        }
    }

    @Test
    void aBadFileIsLoggedOnceAndTheOldOneServesUntilItIsFixed() throws IOException {
        PemFiles files = first.writePem(folder);
        Tls server = serving(files).build();

        Files.delete(files.chain());
        assertStillServes(server, 1, "does not exist");
        Files.writeString(files.chain(), second.chainPem().substring(0, 300));
        assertStillServes(server, 2, "is truncated");
        Files.writeString(files.chain(), second.chainPem());
        assertStillServes(server, 3, "does not match");

        Files.writeString(files.key(), second.keyPem());
        assertThat(served(server)).isEqualTo(second.chain());
    }

    @Test
    void oneBrokenCertificateDoesNotHoldBackAnother() throws IOException {
        PemFiles other = AUTHORITY.issue("b.test").writePem(folder.resolve("other"));
        Tls server =
                serving(first.writePem(folder)).pem(other.chain(), other.key()).build();
        Files.writeString(other.key(), "");
        second.writePem(folder);
        assertThat(served(server)).isEqualTo(second.chain());
        Handshake.between(client().build(), "b.test", server);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void filesAreLeftAloneWithAZeroIntervalOrOneThatHasNotPassed(int days) throws IOException {
        Tls server = serving(first.writePem(folder))
                .reloadInterval(Duration.ofDays(days))
                .build();
        second.writePem(folder);
        assertThat(served(server)).isEqualTo(first.chain());
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
    void aSessionResumesUntilItsAuthorityIsNoLongerTrusted(String protocol) throws IOException {
        Tls server = serving(first.writePem(folder))
                .trust(AUTHORITY.writeRoot(folder))
                .clientAuth(Tls.ClientAuth.REQUIRED)
                .build();
        Tls client = second.tls()
                .trustStore(AUTHORITY.trustStore())
                .protocols(protocol)
                .build();
        Handshake.between(client, "a.test", server).mark();

        first.writePem(folder); // Writing the same bytes is no change.
        Handshake again = Handshake.between(client, "a.test", server);
        assertThat(again.resumed()).isTrue();
        assertThat(again.clientChain()).isEqualTo(second.chain());

        TestAuthority.create().writeRoot(folder);
        assertThatThrownBy(() -> Handshake.between(client, "a.test", server)).isInstanceOf(SSLHandshakeException.class);
    }

    @Test
    void aSlowLookHoldsUpNoOtherThread() throws Exception {
        Path file = Files.writeString(folder.resolve("file"), "old");
        CountDownLatch looking = new CountDownLatch(1);
        CompletableFuture<Void> release = new CompletableFuture<>();
        Source.Parser<Identity> slow = files -> {
            if (new String(files.getFirst().bytes(), UTF_8).equals("new")) {
                looking.countDown();
                release.join();
            }
            return List.of();
        };
        ReloadingContext context =
                new ReloadingContext(List.of(new Source.Origin<>(List.of(file), slow)), List.of(), 1);
        SSLContext old = context.get();
        Files.writeString(file, "new");
        FutureTask<SSLContext> look = new FutureTask<>(context::get);
        Thread.startVirtualThread(look);
        try {
            assertThat(looking.await(10, TimeUnit.SECONDS)).isTrue();
            assertThat(context.get()).isSameAs(old);
        } finally {
            release.complete(null);
        }
        assertThat(look.get()).isNotSameAs(old);
    }

    private void assertStillServes(Tls server, int warnings, String cause) throws IOException {
        assertThat(served(server)).isEqualTo(first.chain());
        assertThat(served(server)).isEqualTo(first.chain());
        assertThat(log.messages()).hasSize(warnings).last().asString().contains(cause);
    }

    private static Tls.Builder serving(PemFiles files) {
        return Tls.builder().pem(files.chain(), files.key()).reloadInterval(ALWAYS);
    }

    private static Tls.Builder client() {
        return Tls.builder().trustStore(AUTHORITY.trustStore());
    }

    private static List<Certificate> served(Tls server) throws IOException {
        return Handshake.between(client().build(), "a.test", server).serverChain();
    }
}
