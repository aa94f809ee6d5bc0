package dev.treadle.server;

import static dev.treadle.server.Servers.serving;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.server.Peer.Call;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many echoing streams at once, with random sizes, padding, windows and resets. */
class Http2StressTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private static final class Echo {
        final Call call;
        final byte[] bytes;
        final int cancelAt;
        int sent;
        boolean sentAll;

        Echo(Peer peer, Random random) {
            bytes = new byte[random.nextInt(1 << random.nextInt(19))];
            random.nextBytes(bytes);
            cancelAt = random.nextInt(5) == 0 ? random.nextInt(bytes.length + 1) : Integer.MAX_VALUE;
            call = peer.post(random.nextBoolean() ? "/echo" : "/stream");
        }

        void sendSome(Random random) {
            int padding = random.nextInt(4) == 0 ? 1 + random.nextInt(256) : 0;
            int count = Math.min(bytes.length - sent, Math.min(call.room() - padding, 1 + random.nextInt(30_000)));
            if (!sentAll && (count > 0 || (count == 0 && bytes.length == 0))) {
                byte[] payload = new byte[count + padding];
                if (padding > 0) {
                    payload[0] = (byte) (padding - 1);
                }
                System.arraycopy(bytes, sent, payload, padding > 0 ? 1 : 0, count);
                sent += count;
                sentAll = sent == bytes.length;
                call.data((padding > 0 ? Peer.PADDED : 0) | (sentAll ? Peer.END_STREAM : 0), payload);
            }
        }

        /** Returns true once it is over. */
        boolean step(Random random) {
            byte[] received = call.ended || sent >= cancelAt ? call.content.toByteArray() : null;
            assertThat(call.reset).isNull();
            if (received == null) {
                sendSome(random);
                if (call.receiveWindow <= 0) {
                    call.grant(1 + random.nextInt(1 << (4 + random.nextInt(14))));
                }
                return false;
            }
            assertThat(Arrays.mismatch(received, Arrays.copyOf(bytes, call.ended ? bytes.length : received.length)))
                    .isEqualTo(-1);
            if (!call.ended) {
                call.cancel();
            }
            return true;
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {9113, 7541})
    void everyByteComesBack(long seed) throws Exception {
        Peer peer = peers.connect(serving(request ->
                        Response.ok(Body.streaming(out -> request.body().writeTo(out))))
                .maxConcurrentStreams(51));
        Random random = new Random(seed);
        List<Echo> open = new ArrayList<>();
        for (int left = 600; left > 0 || !open.isEmpty(); ) {
            for (; left > 0 && open.size() < 50; left--) {
                open.add(new Echo(peer, random));
            }
            open.removeIf(echo -> echo.step(random));
            if (peer.connectionReceiveWindow < 1000) {
                peer.grant(1 + random.nextInt(1 << (10 + random.nextInt(11))));
            }
            if (random.nextInt(30) == 0) {
                peer.setInitialWindow(random.nextInt(100_000));
            }
            roundTrip(peer);
        }
        peer.grant(5);
        peer.setInitialWindow(5);
        peer.assertAlive();
    }

    /** A request, because a run of pings would count as a flood. */
    private static void roundTrip(Peer peer) throws IOException {
        peer.request("HEAD", "/hello", true).await();
    }
}
