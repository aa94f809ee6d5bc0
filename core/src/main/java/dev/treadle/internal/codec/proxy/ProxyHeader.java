package dev.treadle.internal.codec.proxy;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.http1.BadMessageException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a proxy says of the connection that it passes on, by HAProxy's PROXY protocol. Both addresses are null for a
 * connection of the proxy's own, such as a health check, and for one that is not TCP over IP.
 */
public record ProxyHeader(
        @Nullable InetSocketAddress source, @Nullable InetSocketAddress destination) {
    private static final ProxyHeader NO_ADDRESSES = new ProxyHeader(null, null);

    private static final byte[] V1_START = Ascii.bytes("PROXY ");
    private static final int V1_MAX_BYTES = 107;
    private static final String PORT = "(0|[1-9][0-9]{0,4})";
    private static final Pattern V1_LINE =
            Pattern.compile("PROXY TCP([46]) ([0-9a-fA-F.:]+) ([0-9a-fA-F.:]+) " + PORT + " " + PORT + "\r");

    private static final byte[] V2_START = Ascii.bytes("\r\n\r\n\0\r\nQUIT\n");
    private static final int V2_FIXED_BYTES = 16;
    private static final int V2_LOCAL = 0x20;
    private static final int V2_PROXY = 0x21;
    private static final int V2_LAST_FAMILY = 3;
    private static final int V2_LAST_TRANSPORT = 2;
    private static final int V2_TCP4 = 0x11;
    private static final int V2_TCP6 = 0x21;

    /** Returns the header and consumes it, or returns null to be called again when the cursor has more. */
    public static @Nullable ProxyHeader parse(ByteCursor in) throws BadMessageException {
        if (in.mayStartWith(V1_START)) {
            return parseText(in);
        }
        if (in.mayStartWith(V2_START)) {
            return in.remaining() < V2_FIXED_BYTES ? null : parseBinary(in);
        }
        throw new BadMessageException("the connection does not start with a PROXY header");
    }

    private static @Nullable ProxyHeader parseText(ByteCursor in) throws BadMessageException {
        int end =
                Ascii.indexOf(in.array(), in.position(), in.position() + Math.min(in.remaining(), V1_MAX_BYTES), '\n');
        if (end < 0) {
            if (in.remaining() >= V1_MAX_BYTES) {
                throw new BadMessageException("a PROXY line exceeds " + V1_MAX_BYTES + " bytes");
            }
            return null;
        }
        String line = Ascii.text(in.array(), in.position(), end);
        in.skip(line.length() + 1);
        if (line.equals("PROXY UNKNOWN\r") || (line.startsWith("PROXY UNKNOWN ") && line.endsWith("\r"))) {
            return NO_ADDRESSES;
        }
        Matcher parts = V1_LINE.matcher(line);
        try {
            if (parts.matches()) {
                return new ProxyHeader(address(parts, 2, 4), address(parts, 3, 5));
            }
        } catch (IllegalArgumentException _) {
            // The message below shows the whole line.
        }
        throw new BadMessageException(Log.quote(line) + " is not a PROXY line");
    }

    private static InetSocketAddress address(Matcher parts, int host, int port) {
        String literal = parts.group(host);
        boolean four = parts.group(1).equals("4");
        InetAddress address = four ? Inet4Address.ofLiteral(literal) : Inet6Address.ofLiteral(literal);
        // The JDK also takes "10.1" and "010.0.0.1", which other readers of the line would take differently.
        if (four && !address.getHostAddress().equals(literal)) {
            throw new IllegalArgumentException(literal);
        }
        return new InetSocketAddress(address, Integer.parseInt(parts.group(port)));
    }

    /** Extensions that follow the addresses are skipped. */
    private static @Nullable ProxyHeader parseBinary(ByteCursor in) throws BadMessageException {
        ByteBuffer header =
                ByteBuffer.wrap(in.array(), in.position(), in.remaining()).slice();
        int command = header.get(12);
        int family = header.get(13) & 0xff;
        int length = header.getChar(14);
        if (command != V2_LOCAL && command != V2_PROXY) {
            throw new BadMessageException("a PROXY header has the unknown version and command " + (command & 0xff));
        }
        if (command == V2_PROXY && (family >> 4 > V2_LAST_FAMILY || (family & 15) > V2_LAST_TRANSPORT)) {
            throw new BadMessageException("a PROXY header has the unknown family and transport " + family);
        }
        if (in.remaining() < V2_FIXED_BYTES + length) {
            return null;
        }
        int at = in.position() + V2_FIXED_BYTES;
        in.skip(V2_FIXED_BYTES + length);
        if (command == V2_LOCAL || (family != V2_TCP4 && family != V2_TCP6)) {
            return NO_ADDRESSES;
        }
        int size = family == V2_TCP4 ? 4 : 16;
        if (length < 2 * size + 4) {
            throw new BadMessageException("a PROXY header of " + length + " bytes is too short for its addresses");
        }
        int ports = V2_FIXED_BYTES + 2 * size;
        return new ProxyHeader(
                address(Arrays.copyOfRange(in.array(), at, at + size), header.getChar(ports)),
                address(Arrays.copyOfRange(in.array(), at + size, at + 2 * size), header.getChar(ports + 2)));
    }

    private static InetSocketAddress address(byte[] host, int port) {
        try {
            return new InetSocketAddress(InetAddress.getByAddress(host), port);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
