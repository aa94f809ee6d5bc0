package dev.treadle.internal.codec.http1;

import static dev.treadle.internal.codec.http1.Wire.accept;
import static dev.treadle.internal.codec.http1.Wire.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.codec.http1.Wire.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestHeadTest {
    private static final String POST = "POST / HTTP/1.1|Host: h|";

    @ParameterizedTest
    @CsvSource({
        "http://real/a%20b?c, /a%20b?c, /a b, real",
        "HTTPS://real:8443/,  /,        /,    real:8443",
        "http://[::1]:80,     /,        /,    [::1]:80",
        "http://real?a=/b,    /?a=/b,   /,    real",
    })
    void takesTheHostFromAnAbsoluteTarget(String uri, String target, String path, String host) {
        Message message = accept("GET " + uri + " HTTP/1.1|host: other|X: 1||");
        assertThat(message.target()).isEqualTo(target);
        assertThat(message.path()).isEqualTo(path);
        assertThat(message.headers()).containsExactly("Host=" + host, "X=1");
    }

    @Test
    void framesTheBodyAfterAnAbsoluteTarget() {
        assertThat(accept("POST http://real/ HTTP/1.1|Host: h|Connection: close|Content-Length: 2||ab"))
                .extracting(Message::body, Message::keepAlive)
                .containsExactly("ab", false);
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", "a", "?a", "h:80", "ftp://h/", "http:/a", "http://", "http:///a", "http://:80/"})
    void refusesATargetThatIsNeitherPathNorHttpUri(String target) {
        assertRefused(
                "GET " + target + " HTTP/1.1|Host: h||",
                400,
                "request target '" + target + "' is not a path or an http URI");
    }

    @ParameterizedTest
    @CsvSource({
        "/..,        climbs above the root",
        "/%2e%2e/a,  has an escaped dot segment",
        "/a%00,      has an escaped NUL",
        "/a%2,       has a % that two hex digits do not follow",
        "/%ff,       is not UTF-8",
        "/café,      is not UTF-8",
    })
    void refusesAPathWithNoCanonicalForm(String path, String problem) {
        assertRefused("GET " + path + " HTTP/1.1|Host: h||", 400, "request path " + problem);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "h", "h:", "a-b.example:8080", "127.0.0.1", "[::1]", "[::1]:80", "my_host"})
    void acceptsAHostAndPort(String host) {
        assertThat(accept("GET / HTTP/1.1|Host: " + host + "||").headers()).containsExactly("Host=" + host);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b", "a,b", "a/b", "user@h", "h?", "h#"})
    void refusesAHostWithOtherCharacters(String host) {
        assertRefused("GET / HTTP/1.1|Host: " + host + "||", 400, "Host '" + host + "' is not a host and port");
    }

    @Test
    void needsNoHostInHttp10() {
        assertThat(accept("GET / HTTP/1.0||").headers()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', quoteCharacter = '"', textBlock = """
            GET / HTTP/1.1||                         ~ 400 ~ request has no Host header
            GET http://h/ HTTP/1.1||                 ~ 400 ~ request has no Host header
            GET / HTTP/1.1|Host: h|HOST: h||         ~ 400 ~ request has more than one Host header
            GET / HTTP/1.0|Host: a|Host: b||         ~ 400 ~ request has more than one Host header
            GET http://user@h/ HTTP/1.1|Host: h||    ~ 400 ~ Host 'user@h' is not a host and port
            CONNECT h:443 HTTP/1.1|Host: h:443||     ~ 501 ~ CONNECT is not supported
            PUT / HTTP/1.1|Host: h|Expect: 200-ok||  ~ 417 ~ Expect '200-ok' is not supported
            PUT / HTTP/1.0|Transfer-Encoding: chunked||0|| ~ 400 ~ HTTP/1.0 request has Transfer-Encoding
            """)
    void refusesAHeadThatItCannotServe(String head, int status, String detail) {
        assertRefused(head, status, detail);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            Content-Length: 1|Content-Length: 2          ~ 400 ~ request has more than one Content-Length header
            Content-Length: 1|X: y|content-length: 1     ~ 400 ~ request has more than one Content-Length header
            Content-Length: 1|Transfer-Encoding: chunked ~ 400 ~ request has both Content-Length and Transfer-Encoding
            TRANSFER-ENCODING: chunked|Content-Length: 0 ~ 400 ~ request has both Content-Length and Transfer-Encoding
            Transfer-Encoding:                           ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: identity                  ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: xchunked                  ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: "chunked"                 ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: chunked;q=1               ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: chunked, gzip             ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: chunked|Transfer-Encoding: gzip    ~ 400 ~ Transfer-Encoding does not end in chunked
            Transfer-Encoding: chunked|Transfer-Encoding: chunked ~ 400 ~ Transfer-Encoding has an empty or repeated coding
            Transfer-Encoding: chunked, chunked          ~ 400 ~ Transfer-Encoding has an empty or repeated coding
            Transfer-Encoding: ,chunked                  ~ 400 ~ Transfer-Encoding has an empty or repeated coding
            Transfer-Encoding: gzip, chunked             ~ 501 ~ transfer coding 'gzip' is not supported
            """)
    void refusesAmbiguousFraming(String fields, int status, String detail) {
        assertRefused(POST + fields + "||0||", status, detail);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "-1", "+1", "1 1", "1,1", "0x1", "1.0", "1e1", "9223372036854775808", "18446744073709551617"
            })
    void refusesALengthThatIsNotDigitsOrOverflows(String length) {
        assertRefused(
                POST + "Content-Length: " + length + "||a", 400, "Content-Length '" + length + "' is not a length");
    }

    @Test
    void acceptsTheLargestLength() throws Exception {
        RequestHead head =
                new RequestParser(Wire.DEFAULTS).parse(Wire.cursor(POST + "Content-Length: 9223372036854775807||"));
        assertThat(head.bodyLength()).isEqualTo(Long.MAX_VALUE);
    }

    @ParameterizedTest
    @CsvSource({
        "X: none||,                           0",
        "Content-Length: 0||,                 0",
        "content-length:  003 ||abc,          3",
        "Content_Length: 3||,                 0",
        "Transfer_Encoding: chunked||,        0",
        "transfer-encoding: CHUNKED ||0||,    -1",
    })
    void findsTheLengthOfTheBody(String rest, long length) {
        assertThat(accept(POST + rest).bodyLength()).isEqualTo(length);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            1.1 ~ X: close                              ~ true
            1.1 ~ Connection: closed                    ~ true
            1.1 ~ Connection: Close                     ~ false
            1.1 ~ Connection: TE , close,x              ~ false
            1.1 ~ Connection: keep-alive|Connection: close ~ false
            1.0 ~ X: keep-alive                         ~ false
            1.0 ~ Connection: Keep-Alive                ~ true
            1.0 ~ Connection: keep-alive, close         ~ false
            """)
    void decidesWhetherTheConnectionPersists(String version, String fields, boolean keepAlive) {
        assertThat(accept("GET / HTTP/" + version + "|Host: h|" + fields + "||").keepAlive())
                .isEqualTo(keepAlive);
    }

    @ParameterizedTest
    @CsvSource({
        "1.1, Expect: 100-Continue|Content-Length: 1||a,             true",
        "1.1, Expect: 100-continue|Transfer-Encoding: chunked||0||,  true",
        "1.1, Expect: 100-continue|Content-Length: 0||,              false",
        "1.1, Content-Length: 1||a,                                  false",
        "1.0, Expect: 100-continue|Content-Length: 1||a,             false",
    })
    void expectsContinueOnlyForAnHttp11Body(String version, String rest, boolean expects) {
        assertThat(accept("PUT / HTTP/" + version + "|Host: h|" + rest).expectsContinue())
                .isEqualTo(expects);
    }
}
