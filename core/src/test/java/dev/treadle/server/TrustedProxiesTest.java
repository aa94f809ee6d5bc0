package dev.treadle.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.web.TrustedProxies;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrustedProxiesTest {
    private static final String[] CLAIMS = {
        "X-Forwarded-For: 192.0.2.1",
        "X-Forwarded-Proto: https",
        "X-Forwarded-Host: x.example",
        "Forwarded: for=192.0.2.2;proto=https;host=f.example",
        "X-Request-Id: from-the-proxy"
    };
    private static final Handler REPORT = request -> Response.text(String.join(
            " ",
            request.remoteAddress().orElseThrow() instanceof InetSocketAddress inet ? inet.getHostString() : "unix",
            request.scheme(),
            request.authority().orElseThrow(),
            request.id()));

    @RegisterExtension
    final Servers servers = new Servers();

    private static SocketAddress at(String literal) {
        return new InetSocketAddress(InetAddress.ofLiteral(literal), 0);
    }

    private String seenBehind(TrustedProxies proxies) throws Exception {
        return servers.connect(Servers.serving(REPORT).trustedProxies(proxies))
                .get("/", CLAIMS)
                .body();
    }

    @Test
    void nobodyIsBelievedUnlessListed() throws Exception {
        String own = "127\\.0\\.0\\.1 http test [0-9a-f]{16}";
        assertThat(servers.connect(REPORT).get("/", CLAIMS).body()).matches(own);
        assertThat(seenBehind(TrustedProxies.xForwarded("10.0.0.0/8", "::1", "unix")))
                .matches(own);
        assertThat(seenBehind(TrustedProxies.forwarded())).matches(own);
    }

    @Test
    void onlyTheChosenFamilyCounts() throws Exception {
        assertThat(seenBehind(TrustedProxies.xForwarded("127.0.0.1")))
                .isEqualTo("192.0.2.1 https x.example from-the-proxy");
        assertThat(seenBehind(TrustedProxies.forwarded("127.0.0.1")))
                .isEqualTo("192.0.2.2 https f.example from-the-proxy");
    }

    @Test
    void whatIsMalformedIsIgnoredAndNothingOutlastsItsRequest() throws Exception {
        Wire wire = servers.connect(Servers.serving(REPORT).trustedProxies(TrustedProxies.xForwarded("127.0.0.0/8")));
        assertThat(wire.get("/", CLAIMS).body()).startsWith("192.0.2.1");
        assertThat(wire.get(
                                "/",
                                "X-Forwarded-For: localhost",
                                "X-Forwarded-Proto: javascript",
                                "X-Forwarded-Host: a.example/@b",
                                "X-Request-Id: quote\"and space")
                        .body())
                .matches("127\\.0\\.0\\.1 http test [0-9a-f]{16}");
    }

    @Test
    void aUnixSocketsPeerIsBelievedOnlyIfUnixIsListed(@TempDir Path folder) throws Exception {
        for (String listed : new String[] {"unix", "0.0.0.0/0"}) {
            Wire wire = servers.connect(Server.builder()
                    .listener(Listener.unix(folder.resolve("s" + listed.length())))
                    .trustedProxies(TrustedProxies.xForwarded(listed))
                    .handler(REPORT));
            assertThat(wire.get("/", CLAIMS).body())
                    .startsWith(listed.equals("unix") ? "192.0.2.1 https" : "unix http test");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            198.51.100.6, 192.0.2.1           | 192.0.2.1
            10.0.0.9, 192.0.2.1, 10.0.0.2     | 192.0.2.1
            10.0.0.3, 10.0.0.2                | 10.0.0.3
            192.0.2.1:4711,,                  | 192.0.2.1
            "198.51.100.6, 192.0.2.1          | 192.0.2.1
            2001:db8::1                       | 2001:db8::1
            [2001:db8::1]:4711                | 2001:db8::1
            192.0.2.1, ::ffff:10.0.0.2        | 192.0.2.1
            198.51.100.6, unknown             | 10.0.0.1
            198.51.100.6, 192.0.2.256         | 10.0.0.1
            198.51.100.6, 192.2               | 10.0.0.1
            198.51.100.6, [1]                 | 10.0.0.1
            198.51.100.6, fe80::1%1           | 10.0.0.1
            """)
    void theClientIsTheLastAddressThatIsNotAProxys(String chain, String client) {
        assertThat(TrustedProxies.xForwarded("10.0.0.0/8")
                        .resolve(at("10.0.0.1"), Headers.of("X-Forwarded-For", chain))
                        .client())
                .isEqualTo(at(client));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            For="[2001:db8::1]:_p"; PROTO=HTTPS; host="a.example:8443"          | 2001:db8::1 | https | a.example:8443
            for=198.51.100.6;proto=https;host=b.example, for=192.0.2.1          | 192.0.2.1   |       |
            for=192.0.2.1;proto=https;host=a.example, for=10.0.0.2;proto=http   | 192.0.2.1   | https | a.example
            for=198.51.100.6;x=", for=192.0.2.1;host="a.example"                | 192.0.2.1   |       | a.example
            for=192.0.2.1;host="x,for=198.51.100.6;proto=https;y="              | 192.0.2.1   |       |
            for=192.0.2.1;host="x\\",for=198.51.100.6;y=\\\\"                   | 192.0.2.1   |       |
            for=198.51.100.6, for=_hidden;proto=https                           | 10.0.0.1    | https |
            ;;=,"                                                               | 10.0.0.1    |       |
            """)
    void nothingThatAClientWroteInForwardedIsBelieved(String value, String client, String scheme, String host) {
        assertThat(TrustedProxies.forwarded("10.0.0.0/8").resolve(at("10.0.0.1"), Headers.of("Forwarded", value)))
                .isEqualTo(new TrustedProxies.Origin(at(client), scheme, host, null));
    }

    @Test
    void theLastOfSeveralFieldsIsTheProxys() {
        Headers headers = Headers.of(
                "X-Forwarded-For", "198.51.100.6", "X-Forwarded-For", "192.0.2.1", "X-Forwarded-Proto", "https, http");
        assertThat(TrustedProxies.xForwarded("::1").resolve(at("::1"), headers))
                .isEqualTo(new TrustedProxies.Origin(at("192.0.2.1"), "http", null, null));
    }

    @ParameterizedTest
    @CsvSource({
        "172.16.0.0/12, 172.31.255.255, true",
        "172.16.0.0/12, 172.32.0.0, false",
        "172.16.0.0/12, 172.15.255.255, false",
        "10.0.0.1, 10.0.0.0, false",
        "10.0.0.1/31, 10.0.0.0, true",
        "0.0.0.0/0, 192.0.2.1, true",
        "0.0.0.0/0, ::1, false",
        "::/0, 192.0.2.1, false",
        "fc00::/7, fdff::1, true",
        "fc00::/7, fe00::1, false"
    })
    void aRangeHoldsExactlyItsAddresses(String range, String peer, boolean trusted) {
        assertThat(TrustedProxies.xForwarded(range).resolve(at(peer), Headers.EMPTY) != null)
                .isEqualTo(trusted);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "*", "localhost", "10", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1", "::/129", "10.0.0.1:80"})
    void aProxyThatIsNotAnAddressOrARangeIsRefused(String proxy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TrustedProxies.forwarded(proxy))
                .withMessageContaining(proxy);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            https, outer.example,      8443,  outer.example:8443
            https, outer.example:81,   8443,  outer.example:8443
            https, outer.example:81,   '',    outer.example:81
            https, [2001:db8::1],      8443,  [2001:db8::1]:8443
            https, '',                 8443,  inner:8443
            https, '',                 '',    inner
            https, '',                 65536, inner
            https, '',                 0,     inner
            https, '',                 80/x,  inner
            '',    '',                 8443,  inner:8443
            '',    '',                 '',
            """)
    void aReportedPortWinsAndAReportedSchemeBringsItsOwn(String scheme, String host, String port, String authority) {
        Headers headers = Headers.of(
                "Host", "inner:8080", "X-Forwarded-Proto", scheme, "X-Forwarded-Host", host, "X-Forwarded-Port", port);
        assertThat(TrustedProxies.xForwarded("10.0.0.1")
                        .withPort()
                        .resolve(at("10.0.0.1"), headers)
                        .authority())
                .isEqualTo(authority);
    }

    @Test
    void thePortCountsOnlyWhereItIsAskedForAndInItsOwnFamily() {
        Headers headers = Headers.of("Host", "inner:8080", "X-Forwarded-Proto", "https", "X-Forwarded-Port", "1");
        assertThat(TrustedProxies.xForwarded("10.0.0.1")
                        .resolve(at("10.0.0.1"), headers)
                        .authority())
                .isNull();
        assertThat(TrustedProxies.forwarded("10.0.0.1")
                        .withPort()
                        .resolve(at("10.0.0.1"), headers)
                        .authority())
                .isNull();
    }

    @Test
    void aHeaderOfAnotherNameReplacesTheUsualOne() {
        Headers headers =
                Headers.of("X-Forwarded-For", "192.0.2.1", "X-Real-IP", "192.0.2.2", "X-Forwarded-Host", "a.example");
        assertThat(TrustedProxies.xForwarded()
                        .or(InetAddress::isSiteLocalAddress)
                        .withName(TrustedProxies.Header.FOR, "X-Real-IP")
                        .withName(TrustedProxies.Header.HOST, "")
                        .resolve(at("10.0.0.1"), headers))
                .isEqualTo(new TrustedProxies.Origin(at("192.0.2.2"), null, null, null));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            127.0.0.1 | 192.0.2.1 | /shop/v1/       | /shop/v1
            127.0.0.1 | ''        | /client, /shop  | /shop
            127.0.0.1 | ''        | /               | ''
            127.0.0.1 | ''        | //other.example | none
            127.0.0.1 | ''        | /a/../b         | none
            127.0.0.1 | ''        | /a"b            | none
            10.0.0.1  | 10.0.0.1  | /shop           | none
            """)
    void aPrefixCountsIfItIsAPlainPathFromAListedProxy(String listed, String client, String sent, String seen)
            throws Exception {
        TrustedProxies proxies = TrustedProxies.xForwarded(listed);
        Wire wire = servers.connect(
                Servers.serving(request -> Response.text(proxies.prefix(request).orElse("none")))
                        .trustedProxies(proxies));
        assertThat(wire.get("/", "X-Forwarded-For: " + client, "X-Forwarded-Prefix: " + sent)
                        .body())
                .isEqualTo(seen);
    }
}
