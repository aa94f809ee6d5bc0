package dev.treadle.client;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/** Finds the addresses of a host name, for each new connection. It runs on a platform thread, and may block. */
@FunctionalInterface
public interface Resolver {
    /** Returns them in the order to try. It is not asked about an address. */
    List<InetAddress> resolve(String host) throws IOException;
}
