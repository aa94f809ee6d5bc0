package dev.treadle.benchmarks.harness;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The load generator for WebSockets and event streams, on one thread. It is a closed loop: nothing is sent until the
 * last message has arrived, so that a server gains nothing by dropping or batching.
 */
public final class MessageLoad implements Closeable {
    // Successive messages differ in length, which shows up one that is repeated or out of turn.
    private static final int LENGTHS = 32;

    private final Traffic traffic;
    private final int port;
    private final Selector selector = Selector.open();
    private final ByteBuffer in = ByteBuffer.allocateDirect(128 * 1024);
    private final List<SocketChannel> channels = new ArrayList<>();
    private final List<MessageSocket> sockets = new ArrayList<>();

    MessageLoad(Traffic traffic, int port) throws IOException {
        this.traffic = traffic;
        this.port = port;
    }

    /** For profiling. The arguments are the name of a {@link Traffic}, the port and the seconds. */
    public static void main(String[] args) throws IOException, InterruptedException {
        try (MessageLoad load = new MessageLoad(Traffic.valueOf(args[0]), Integer.parseInt(args[1]))) {
            load.connect();
            System.out.println(load.run(Integer.parseInt(args[2])));
        }
    }

    void connect() throws IOException, InterruptedException {
        awaitSubscribers(0);
        ByteBuffer frame = WebSocketFrames.text(traffic.bytes);
        while (sockets.size() < traffic.connections) {
            channels.add(SocketChannel.open());
            sockets.add(new MessageSocket(channels.getLast(), port, traffic, frame, selector));
        }
        awaitSubscribers(traffic.isEcho() ? 0 : traffic.connections);
    }

    /** Counts messages delivered. Any fault throws. */
    Load.Summary run(int seconds) throws IOException {
        long start = System.nanoTime();
        long end = start + Duration.ofSeconds(seconds).toNanos();
        long messages = traffic.isEcho() ? echo(end) : broadcast(end);
        return new Load.Summary(messages, messages * 1e9 / (System.nanoTime() - start), Double.NaN, 0, 0);
    }

    @Override
    public void close() throws IOException {
        selector.close();
        for (SocketChannel channel : channels) {
            channel.close();
        }
    }

    private long echo(long end) throws IOException {
        List<MessageSocket> due = sockets;
        long sent = 0;
        long received = 0;
        do {
            for (MessageSocket socket : due) {
                socket.expect(traffic.bytes);
                socket.send();
            }
            sent += due.size();
            List<MessageSocket> answered = arrivals();
            received += answered.size();
            due = System.nanoTime() - end < 0 ? answered : List.of();
        } while (received < sent || !due.isEmpty());
        return received;
    }

    private long broadcast(long end) throws IOException {
        long rounds = 0;
        try (Connection publisher = new Connection(port)) {
            do {
                int length = traffic.bytes + (int) (rounds++ % LENGTHS);
                sockets.forEach(socket -> socket.expect(length));
                publisher.call(Call.publish(length));
                for (int left = sockets.size(); left > 0; ) {
                    left -= arrivals().size();
                }
            } while (System.nanoTime() - end < 0);
        }
        return rounds * sockets.size();
    }

    /** Waits for input, and returns the sockets whose message it completed. */
    private List<MessageSocket> arrivals() throws IOException {
        if (selector.select(Connection.TIMEOUT_MILLIS) == 0) {
            throw new IOException("no message came within " + Connection.TIMEOUT_MILLIS + " ms");
        }
        List<MessageSocket> complete = new ArrayList<>();
        for (SelectionKey key : selector.selectedKeys()) {
            if (key.attachment() instanceof MessageSocket socket && socket.advance(in)) {
                complete.add(socket);
            }
        }
        selector.selectedKeys().clear();
        return complete;
    }

    /** A server may answer a handshake before it subscribes, and may notice that a client has left only by writing. */
    private void awaitSubscribers(int count) throws IOException, InterruptedException {
        long deadline =
                System.nanoTime() + Duration.ofMillis(Connection.TIMEOUT_MILLIS).toNanos();
        while (true) {
            try (Connection connection = new Connection(port)) {
                if (count == 0) {
                    connection.call(Call.publish(1));
                }
                connection.call(Call.subscribers(count));
                return;
            } catch (IOException e) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("the server did not come to " + count + " subscribers: " + e.getMessage(), e);
                }
                Thread.sleep(50);
            }
        }
    }
}
