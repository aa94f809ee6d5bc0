package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.gzip;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.internal.base.GzipDecoder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.ZipException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GzipTest {
    private static final Request GET = Request.get("/");

    @RegisterExtension
    final CallRig rig = new CallRig();

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Arrays.stream(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }

    private static byte[] member(String text) throws IOException {
        return gzip(text.getBytes(UTF_8));
    }

    private static String decode(byte[] packed, int bytesPerRead) throws IOException {
        try (InputStream in = new GzipDecoder(new ByteArrayInputStream(packed) {
            @Override
            public synchronized int read(byte[] into, int offset, int count) {
                return super.read(into, offset, Math.min(count, bytesPerRead));
            }
        })) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private String serving(byte[] packed) throws IOException {
        return rig.serve(request -> Response.ok(Body.of(new ByteArrayInputStream(packed)))
                .withHeader("Content-Encoding", "gzip")
                .withHeader("X-Asked", request.header("Accept-Encoding").orElse("nothing")));
    }

    @Test
    void membersWithAnyHeaderAreJoinedWhereverTheyAreSplit() throws Exception {
        byte[] plain = member("cd");
        // An extra field, a name, a comment and the header's checksum.
        byte[] header = HexFormat.of().parseHex("1f8b081e000000000003" + "02000000" + "6e00" + "6300" + "0000");
        byte[] packed = join(member("ab"), member(""), header, Arrays.copyOfRange(plain, 10, plain.length));

        for (int step = 1; step <= packed.length; step++) {
            assertThat(decode(packed, step)).isEqualTo("abcd");
        }
    }

    @Test
    void aCutAnywhereButBetweenMembersIsAFault() throws Exception {
        byte[] packed = join(member("ab"), member("cd"));

        for (int cut = 1; cut < packed.length; cut++) {
            byte[] part = Arrays.copyOf(packed, cut);
            if (cut != packed.length / 2) {
                assertThatThrownBy(() -> decode(part, 100))
                        .isInstanceOf(ZipException.class)
                        .hasMessage("it ends early");
            }
        }
    }

    @Test
    void aLongRunOfEmptyMembersIsNoTrouble() throws Exception {
        byte[] packed = join(Collections.nCopies(50_000, member("")).toArray(byte[][]::new));

        assertThat(rig.client(serving(join(packed, member("end"))))
                        .send(GET)
                        .body()
                        .text())
                .isEqualTo("end");
    }

    @Test
    void aDamagedBodyIsMalformed() throws Exception {
        byte[] sound = member("some text");
        List<byte[]> damaged = new ArrayList<>(
                List.of("not gzip".getBytes(UTF_8), Arrays.copyOf(sound, sound.length - 1), join(sound, new byte[4])));
        for (int at : List.of(3, 10, sound.length - 8, sound.length - 1)) {
            damaged.add(sound.clone());
            damaged.getLast()[at] = (byte) 0xff;
        }

        for (byte[] packed : damaged) {
            Client client = rig.client(serving(packed));

            assertThat(failure(Kind.MALFORMED, () -> client.send(GET))).hasMessageContaining("gzip is malformed");
            failure(Kind.MALFORMED, () -> client.open(GET).body().stream().readAllBytes());
        }
    }

    @Test
    void aWholeMemberInAReplyThatIsCutOffIsNotAWholeBody() throws Exception {
        Client client = rig.client(rig.script(line -> {
                    line.nextRequest();
                    line.send("HTTP/1.1 200 OK|Content-Encoding: gzip|Content-Length: 99||");
                    line.send(member("ab"));
                })
                .uri);

        failure(Kind.DISCONNECTED, () -> client.send(GET));
    }

    @Test
    void theLimitsCountWhatIsDecoded() throws Exception {
        String bomb = serving(gzip(new byte[4 << 20]));

        failure(
                Kind.TOO_LARGE,
                () -> rig.client(bomb, builder -> builder.maxBodyBytes(100_000)).send(GET));
        Client small = rig.client(bomb, builder -> builder.maxBufferedBytes(1 << 20));
        for (int i = 0; i < 3; i++) { // Each gives its share of the budget back.
            assertThat(failure(Kind.TOO_LARGE, () -> small.send(GET))).hasMessageContaining("maxBufferedBytes");
            failure(Kind.TOO_LARGE, () -> small.open(GET).body().bytes());
        }
    }

    @Test
    void aLabelOnAnEmptyBodyIsIgnored() throws Exception {
        assertThat(rig.client(serving(new byte[0])).send(GET).body().bytes()).isEmpty();
    }

    @Test
    void aClosedBodyYieldsNoMore() throws Exception {
        InputStream in = rig.client(serving(member("ab"))).open(GET).body().stream();
        assertThat(in.read()).isEqualTo('a');

        in.close();

        failure(Kind.CLOSED, in::read);
    }

    @Test
    void onlyWhatTheClientItselfAskedForIsDecoded() throws Exception {
        String uri = serving(member("ab"));
        Client client = rig.client(uri);

        List<Response> replies = List.of(
                client.send(GET.withHeader("Accept-Encoding", "br, gzip")),
                client.send(GET.withHeader("Range", "bytes=0-")),
                rig.client(uri, builder -> builder.gzip(false)).send(GET));

        assertThat(replies)
                .map(reply -> reply.header("X-Asked").orElseThrow())
                .containsExactly("br, gzip", "nothing", "nothing");
        for (Response reply : replies) {
            assertThat(reply.body().bytes()).isEqualTo(member("ab"));
        }
    }
}
