package dev.treadle.server;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** A bound socket, and the address that it really has. */
record ListenSocket(ServerSocketChannel channel, SocketAddress address) {
    /** The kernel lowers this to its own limit. */
    private static final int BACKLOG = 65_535;

    private static final int FILE_TYPE_MASK = 0xf000;
    private static final int SOCKET_FILE_TYPE = 0xc000;

    /** Binds, or throws a {@link BindException} that names the address and the cause. */
    static ListenSocket bind(SocketAddress wanted) throws BindException {
        try {
            if (wanted instanceof InetSocketAddress tcp) {
                InetAddress host = InetAddress.getByName(tcp.getHostString());
                return bind(
                        host instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6,
                        new InetSocketAddress(host, tcp.getPort()));
            }
            removeIfStale((UnixDomainSocketAddress) wanted);
            return bind(StandardProtocolFamily.UNIX, wanted);
        } catch (IOException | UnsupportedOperationException e) {
            BindException failure = new BindException("cannot listen on " + describe(wanted) + ": " + e.getMessage());
            failure.initCause(e);
            throw failure;
        }
    }

    private static ListenSocket bind(StandardProtocolFamily family, SocketAddress address) throws IOException {
        ServerSocketChannel channel = ServerSocketChannel.open(family);
        try {
            return new ListenSocket(channel, channel.bind(address, BACKLOG).getLocalAddress());
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Deletes only a socket file, and only one that nothing answers on. */
    private static void removeIfStale(UnixDomainSocketAddress address) throws IOException {
        Path path = address.getPath();
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        int mode = (Integer) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS);
        if ((mode & FILE_TYPE_MASK) != SOCKET_FILE_TYPE) {
            throw new IOException("a file that is not a socket is in the way");
        }
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(address);
        } catch (ConnectException _) {
            Files.delete(path);
        }
    }

    /** Removes a Unix socket's file. The channel is closed by whoever accepts on it. */
    void unlink() throws IOException {
        if (address instanceof UnixDomainSocketAddress unix) {
            Files.deleteIfExists(unix.getPath());
        }
    }

    /** Closes a socket that a failed start never came to accept on. */
    void closeUnused() {
        try {
            channel.close();
        } catch (IOException _) {
            // The failure of the start is the one to report.
        }
    }

    static String describe(SocketAddress address) {
        if (address instanceof InetSocketAddress tcp) {
            String host =
                    tcp.isUnresolved() ? tcp.getHostString() : tcp.getAddress().getHostAddress();
            return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + tcp.getPort();
        }
        return "unix:" + address;
    }
}
