package dev.treadle.internal.http1;

import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.codec.http1.MessageEncoder;
import dev.treadle.internal.codec.http1.ResponseParser;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Outbox;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;

/** Asks an HTTP proxy for a tunnel: RFC 9110 §9.3.6. */
public final class ProxyTunnel {
    private ProxyTunnel() {}

    /** The caller is the connection's reader. When this returns, the connection leads to the host. */
    public static void open(
            Connection connection, String hostAndPort, HeaderBlock fields, HeadLimits limits, long deadline)
            throws IOException {
        Outbox outbox = connection.outbox();
        synchronized (outbox) {
            ByteBuilder out = outbox.buffer(128);
            MessageEncoder.request(out, "CONNECT", hostAndPort, hostAndPort, fields);
            out.appendCrlf();
        }
        outbox.flush(null);
        ResponseParser.Head head;
        do {
            head = readHead(connection.inbox(), limits, deadline);
        } while (head.code() < 200);
        if (head.code() >= 300) {
            throw new ConnectException("the proxy refused a tunnel with " + Status.of(head.code()));
        }
    }

    private static ResponseParser.Head readHead(Inbox inbox, HeadLimits limits, long deadline) throws IOException {
        ResponseParser parser = new ResponseParser(limits);
        ResponseParser.Head head;
        while ((head = parser.parse(inbox.cursor())) == null) {
            if (!inbox.fill(deadline)) {
                throw inbox.isExhausted()
                        ? new ConnectException("the proxy closed the connection")
                        : new SocketTimeoutException("no answer from the proxy");
            }
        }
        return head;
    }
}
