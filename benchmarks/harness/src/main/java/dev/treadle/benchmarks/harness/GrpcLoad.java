package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.benchmarks.common.Work;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Calls of the echo service made by h2load, counted in messages received. h2load does not see {@code grpc-status}, but
 * its count of bytes shows a call that ended without its messages.
 */
record GrpcLoad(int connections, int streams, String method, int valueBytes, int repeats) implements Load {
    private static final int PREFIX_BYTES = 5;

    static GrpcLoad unary(int connections, int streams, int valueBytes) {
        return new GrpcLoad(connections, streams, "Once", valueBytes, 1);
    }

    static GrpcLoad streaming(int connections, int streams, int valueBytes) {
        return new GrpcLoad(connections, streams, "Repeat", valueBytes, Work.GRPC_REPEATS);
    }

    @Override
    public void checkSample(ServerProcess process) throws IOException, InterruptedException {
        H2load load = h2load();
        List<String> verbose = new ArrayList<>(request());
        verbose.addAll(List.of("--verbose", "--null-out"));
        load.call().expect(load.nghttp(process.port(), verbose).contains(") grpc-status: 0\n"), "no grpc-status of 0");
        // Decoded as a child's output is.
        String expected = new String(load.call().reply().get().getBytes(ISO_8859_1), UTF_8);
        load.call().expect(load.nghttp(process.port(), request()).equals(expected), "wrong messages");
    }

    @Override
    public List<String> command(Options options, int port, int seconds) throws IOException {
        List<String> command = new ArrayList<>(h2load().command(options, port, seconds));
        command.addAll(request());
        return command;
    }

    @Override
    public Summary summary(String output) throws IOException {
        Summary calls = h2load().summary(output);
        return new Summary(
                calls.requests() * repeats,
                calls.requestsPerSecond() * repeats,
                calls.p99Millis(),
                calls.badStatuses(),
                calls.socketErrors());
    }

    private H2load h2load() {
        Call call = new Call(
                "/" + Work.GRPC_SERVICE + "/" + method, 0, () -> new String(message(), ISO_8859_1).repeat(repeats));
        return new H2load(H2load.Wire.H2C, connections, streams, call);
    }

    private List<String> request() throws IOException {
        return List.of(
                "--header=content-type: application/grpc",
                "--header=te: trailers",
                "--data=" + Fixtures.write(valueBytes + ".grpc", message()));
    }

    /** A protobuf message whose field 1 is that many {@code x}, after gRPC's flag and length. */
    private byte[] message() {
        ByteBuffer field = ByteBuffer.allocate(6).put((byte) 0x0a);
        int rest = valueBytes;
        for (; rest > 0x7f; rest >>>= 7) {
            field.put((byte) (rest | 0x80));
        }
        int length = field.put((byte) rest).position() + valueBytes;
        return ByteBuffer.allocate(PREFIX_BYTES + length)
                .put((byte) 0)
                .putInt(length)
                .put(field.flip())
                .put("x".repeat(valueBytes).getBytes(ISO_8859_1))
                .array();
    }
}
