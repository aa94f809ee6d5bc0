package dev.treadle.websocket;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The settings of a WebSocket route, or of a client's socket. Immutable: build them once, and use them for each. */
public final class WebSocketOptions {
    public static final WebSocketOptions DEFAULTS = builder().build();

    final List<String> subprotocols;
    final List<String> origins;
    final boolean anyOrigin;
    final boolean deflate;
    final boolean receivePongs;
    final int maxMessageBytes;

    // In nanoseconds.
    final long pingInterval;
    final long pongTimeout;
    final long closeTimeout;

    private WebSocketOptions(Builder builder) {
        subprotocols = builder.subprotocols;
        origins = builder.origins;
        anyOrigin = builder.anyOrigin;
        deflate = builder.deflate;
        receivePongs = builder.receivePongs;
        maxMessageBytes = builder.maxMessageBytes;
        pingInterval = builder.pingInterval;
        pongTimeout = builder.pongTimeout;
        closeTimeout = builder.closeTimeout;
    }

    public static Builder builder() {
        return new Builder();
    }

    static int checkMaxMessageBytes(int bytes) {
        return (int) Settings.between("maxMessageBytes", bytes, 1, 1 << 30);
    }

    /** Not thread-safe. */
    public static final class Builder {
        private List<String> subprotocols = List.of();
        private List<String> origins = List.of();
        private boolean anyOrigin;
        private boolean deflate;
        private boolean receivePongs;
        private int maxMessageBytes = 16 << 20;
        private long pingInterval = Duration.ofSeconds(30).toNanos();
        private long pongTimeout = Duration.ofSeconds(30).toNanos();
        private long closeTimeout = Duration.ofSeconds(5).toNanos();

        private Builder() {}

        /** The subprotocols that the route speaks, best first. A client that offers none of them gets none. */
        public Builder subprotocols(String... names) {
            for (String name : names) {
                if (!Ascii.isToken(name)) {
                    throw new IllegalArgumentException("subprotocol " + Log.quote(name) + " is not a token");
                }
            }
            subprotocols = List.of(names);
            return this;
        }

        /** Other sites whose pages may connect, each as {@code https://app.example.com} with an optional port. */
        public Builder allowedOrigins(String... allowed) {
            origins = Arrays.stream(allowed).map(Builder::checkOrigin).toList();
            return this;
        }

        private static String checkOrigin(String origin) {
            String lower = origin.toLowerCase(Locale.ROOT);
            if (!lower.matches("[a-z][a-z0-9+.-]*://[^/?#*@\\s]+")) {
                throw new IllegalArgumentException("allowedOrigins has " + Log.quote(origin)
                        + ", but an origin is scheme://host[:port], with no path or wildcard");
            }
            return Handshake.withoutDefaultPort(lower);
        }

        /** Lets any site's pages connect, with the user's cookies. Safe only if the route trusts no cookie. */
        public Builder allowAnyOrigin() {
            anyOrigin = true;
            return this;
        }

        /** Agrees to permessage-deflate (RFC 7692) if the client offers it. Off by default. */
        public Builder deflate(boolean enabled) {
            deflate = enabled;
            return this;
        }

        /** Makes {@link WebSocket#receive} return pongs too, except those that answer {@link #pingInterval}'s pings. */
        public Builder receivePongs(boolean enabled) {
            receivePongs = enabled;
            return this;
        }

        /** The largest message to receive, after inflating: 16 MiB by default. A larger one closes with 1009. */
        public Builder maxMessageBytes(int bytes) {
            maxMessageBytes = checkMaxMessageBytes(bytes);
            return this;
        }

        /** How long the peer may be silent before it is pinged: 30 s by default, and zero for no pings. */
        public Builder pingInterval(Duration interval) {
            pingInterval = Settings.orNever("pingInterval", interval);
            return this;
        }

        /** How long it may stay silent after a ping before it counts as gone: 30 s by default. */
        public Builder pongTimeout(Duration timeout) {
            pongTimeout = Settings.positive("pongTimeout", timeout);
            return this;
        }

        /**
         * How long either end has to answer the other's close frame, and how long a handler may then outlast its socket
         * before its request is cancelled: 5 s by default.
         */
        public Builder closeTimeout(Duration timeout) {
            closeTimeout = Settings.positive("closeTimeout", timeout);
            return this;
        }

        public WebSocketOptions build() {
            return new WebSocketOptions(this);
        }
    }
}
