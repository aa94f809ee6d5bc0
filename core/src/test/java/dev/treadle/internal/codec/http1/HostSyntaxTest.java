package dev.treadle.internal.codec.http1;

import static dev.treadle.internal.codec.http1.Wire.assertRefused;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostSyntaxTest {
    /** RFC 9112 §3.2 requires a 400 for a value that is not {@code uri-host [ ":" port ]}. */
    @ParameterizedTest
    @ValueSource(strings = {"h:x", "h:80:80", "::1", "[::1", "[::1]x", "a]b"})
    void refusesAHostWithTheWrongShape(String host) {
        assertRefused("GET / HTTP/1.1|Host: " + host + "||", 400, "Host '" + host + "' is not a host and port");
    }
}
