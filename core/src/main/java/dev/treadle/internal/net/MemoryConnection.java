package dev.treadle.internal.net;

import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.BulkOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;

/**
 * A connection whose peer is a pair of blocking streams in this process. It has what the code above it can tell of a
 * socket: bounded buffers, readiness, half-close and reset. The monitor guards every field.
 */
public final class MemoryConnection extends Connection {
    private static final int BUFFER_BYTES = 64 * 1024;
    private static final SocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    // Both are kept ready for a put.
    private final ByteBuffer fromPeer = ByteBuffer.allocate(BUFFER_BYTES);
    private final ByteBuffer toPeer = ByteBuffer.allocate(BUFFER_BYTES);

    private int interest;
    private boolean scheduled;
    private boolean peerSentAll;
    private boolean peerClosed;
    private boolean sentAll;
    private boolean reset;
    private boolean closed;

    public MemoryConnection(Engine engine, ConnectionSettings settings) {
        super(engine.nextLoop(), settings, ADDRESS, ADDRESS);
    }

    @Override
    public void start() {
        loop().sweepAlso(this);
        watch(SelectionKey.OP_READ);
    }

    @Override
    synchronized int receive(ByteBuffer into) {
        return fromPeer.position() == 0 && peerSentAll ? -1 : take(fromPeer, into);
    }

    @Override
    synchronized long send(ByteBuffer[] parts) throws IOException {
        if (peerClosed || sentAll) {
            throw new SocketException("the connection is closed");
        }
        long count = 0;
        for (ByteBuffer part : parts) {
            count += move(part, toPeer);
        }
        changed();
        return count;
    }

    @Override
    synchronized void shutdownChannel() {
        sentAll = true;
        changed();
    }

    @Override
    public synchronized void resetOnClose(boolean wanted) {
        reset = closed ? reset : wanted;
    }

    @Override
    synchronized void closeChannel() {
        closed = true;
        loop().sweepNoMore(this);
        shutdownChannel();
    }

    @Override
    synchronized void watch(int operation) {
        interest |= operation;
        changed();
    }

    @Override
    synchronized void ignore(int operation) {
        interest &= ~operation;
    }

    private int readyOperations() {
        int readable = fromPeer.position() > 0 || peerSentAll ? SelectionKey.OP_READ : 0;
        int writable = toPeer.hasRemaining() || peerClosed ? SelectionKey.OP_WRITE : 0;
        return closed ? 0 : interest & (readable | writable);
    }

    private void changed() {
        notifyAll();
        if (!scheduled && readyOperations() != 0) {
            scheduled = true;
            loop().execute(this::select);
        }
    }

    private void select() {
        int operations;
        synchronized (this) {
            scheduled = false;
            operations = readyOperations();
        }
        ready(operations, loop().scratch());
    }

    private int take(ByteBuffer buffered, ByteBuffer into) {
        int count = move(buffered.flip(), into);
        buffered.compact();
        changed();
        return count;
    }

    private static int move(ByteBuffer from, ByteBuffer to) {
        int count = Math.min(from.remaining(), to.remaining());
        to.put(from.slice(from.position(), count));
        from.position(from.position() + count);
        return count;
    }

    /** What the peer reads. Closing it is the peer's close. */
    public InputStream peerInput() {
        return new BulkInputStream() {
            @Override
            protected int readSome(byte[] into, int offset, int length) throws IOException {
                return peerRead(ByteBuffer.wrap(into, offset, length));
            }

            @Override
            public void close() {
                peerEnd(true);
            }
        };
    }

    /** What the peer writes. Closing it is a half-close. */
    public OutputStream peerOutput() {
        return new BulkOutputStream() {
            @Override
            protected void writeSome(byte[] bytes, int offset, int length) throws IOException {
                peerWrite(ByteBuffer.wrap(bytes, offset, length));
            }

            @Override
            public void close() {
                peerEnd(false);
            }
        };
    }

    private synchronized int peerRead(ByteBuffer into) throws IOException {
        while (toPeer.position() == 0 && !sentAll && !peerClosed) {
            await();
        }
        if (toPeer.position() > 0 && !peerClosed) {
            return take(toPeer, into);
        }
        if (peerClosed || (closed && reset)) {
            throw new SocketException(peerClosed ? "the connection is closed" : "the connection was reset");
        }
        return -1;
    }

    private synchronized void peerWrite(ByteBuffer from) throws IOException {
        while (from.hasRemaining()) {
            if (closed || peerSentAll) {
                throw new SocketException("the connection is closed");
            }
            if (move(from, fromPeer) > 0) {
                changed();
            } else {
                await();
            }
        }
    }

    private synchronized void peerEnd(boolean whole) {
        peerSentAll = true;
        peerClosed |= whole;
        changed();
    }

    @SuppressWarnings("WaitNotInLoop") // Both callers loop.
    private void await() throws InterruptedIOException {
        try {
            wait();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting on a connection in memory");
        }
    }
}
