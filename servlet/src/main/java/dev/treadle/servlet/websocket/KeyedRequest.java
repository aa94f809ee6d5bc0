package dev.treadle.servlet.websocket;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.websocket.server.HandshakeRequest;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/2 handshake with the key that RFC 8441 leaves out. It reaches servlets as a GET, and Spring refuses a GET that
 * has none. Nothing reads the value.
 */
final class KeyedRequest extends HttpServletRequestWrapper {
    private static final String NAME = HandshakeRequest.SEC_WEBSOCKET_KEY;
    private static final String KEY = "AAAAAAAAAAAAAAAAAAAAAA==";

    KeyedRequest(HttpServletRequest request) {
        super(request);
    }

    @Override
    public @Nullable String getHeader(String name) {
        return NAME.equalsIgnoreCase(name) ? KEY : super.getHeader(name);
    }

    @Override
    public Enumeration<String> getHeaders(String name) {
        return NAME.equalsIgnoreCase(name) ? Collections.enumeration(List.of(KEY)) : super.getHeaders(name);
    }

    @Override
    public Enumeration<String> getHeaderNames() {
        List<String> names = Collections.list(super.getHeaderNames());
        names.add(NAME);
        return Collections.enumeration(names);
    }
}
