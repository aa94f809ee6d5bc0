package dev.treadle.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.tls.TestAuthority.KeyType;
import dev.treadle.tls.TestAuthority.Leaf;
import dev.treadle.tls.TestAuthority.PemFiles;
import java.io.IOException;
import java.nio.file.Path;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TlsTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create().intermediate();

    @ParameterizedTest
    @EnumSource
    void everyKeyTypeServesItsWholeChainOnBothVersions(KeyType type, @TempDir Path folder) throws IOException {
        Leaf leaf = AUTHORITY.issue(type, "localhost", "127.0.0.1");
        PemFiles files = leaf.writePem(folder);
        Tls server = Tls.builder()
                .pem(files.chain(), files.key())
                .trust(AUTHORITY.writeRoot(folder))
                .clientAuth(Tls.ClientAuth.REQUIRED)
                .build();
        for (String protocol : Suites.PROTOCOLS) {
            SSLEngine client = AUTHORITY.clientContext(leaf).createSSLEngine();
            client.setUseClientMode(true);
            client.setEnabledProtocols(new String[] {protocol});
            Handshake handshake = Handshake.between(client, server.newServerEngine());
            assertThat(handshake.serverChain()).hasSize(2).isEqualTo(leaf.chain());
            assertThat(handshake.clientChain()).isEqualTo(leaf.chain());
            assertThat(client.getSession().getCipherSuite()).contains("AES_128_GCM");
        }
    }
}
