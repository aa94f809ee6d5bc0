package dev.treadle.internal.http1;

import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.http2.Http2Connection;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Recognises a request to go on in HTTP/2 (RFC 7540 §3.2). */
final class H2cUpgrade {
    static final String ACCEPTANCE = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n";

    private static final String SETTINGS = "HTTP2-Settings";

    private H2cUpgrade() {}

    /**
     * Returns null for a request to serve as it is. That includes one with a body, which would have to be buffered
     * whole before the switch.
     */
    static Http2Connection.@Nullable Upgrade of(RequestHead head) {
        HeaderBlock headers = head.headers();
        int field = headers.find(SETTINGS, 0);
        if (head.http10()
                || head.bodyLength() != 0
                || field < 0
                || headers.find(SETTINGS, field + 1) >= 0
                || !headers.lists(KnownHeader.UPGRADE, "h2c")
                || !headers.lists(KnownHeader.CONNECTION, "upgrade")
                || !headers.lists(KnownHeader.CONNECTION, SETTINGS)) {
            return null;
        }
        byte[] settings;
        try {
            settings = Base64.getUrlDecoder().decode(headers.value(field));
        } catch (IllegalArgumentException _) {
            return null;
        }
        for (String name : List.of(SETTINGS, "Upgrade", "Connection")) {
            headers = new HeaderBlock.Builder().addAll(headers, name).build();
        }
        return new Http2Connection.Upgrade(
                new RequestHead(head.method(), head.target(), head.path(), false, headers, 0, true, false), settings);
    }
}
