package dev.treadle.internal.codec.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import java.util.List;
import java.util.stream.IntStream;

/** Feeds one request to a parser and a body decoder, as a connection does. In a case, {@code |} stands for CRLF. */
final class Wire {
    static final HeadLimits DEFAULTS = new HeadLimits(32 * 1024, 128 * 1024, 500);

    private static final String NEXT_REQUEST = "GET /next HTTP/1.1\r\nHost: next\r\n\r\n";

    sealed interface Outcome {}

    record Incomplete() implements Outcome {}

    record Refused(int status, String detail) implements Outcome {}

    record Message(
            String method,
            String target,
            String path,
            boolean http10,
            List<String> headers,
            long bodyLength,
            boolean keepAlive,
            boolean expectsContinue,
            String body,
            List<String> trailers,
            int consumed)
            implements Outcome {}

    private final ByteCursor in = new ByteCursor();
    private final StringBuilder body = new StringBuilder();
    private final HeadLimits limits;
    private final RequestParser parser;
    private RequestHead head;
    private BodyDecoder decoder;

    private Wire(HeadLimits limits) {
        this.limits = limits;
        this.parser = new RequestParser(limits);
    }

    static Message accept(String text) {
        return accept(text, DEFAULTS);
    }

    /** The message of a case that is exactly one request, and is incomplete until its last byte. */
    static Message accept(String text, HeadLimits limits) {
        Outcome outcome = feedEveryWay(text, limits);
        assertThat(outcome).isInstanceOf(Message.class);
        String bytes = text.replace("|", "\r\n");
        assertThat(((Message) outcome).consumed()).isEqualTo(bytes.length());
        assertThat(feed(bytes.substring(0, bytes.length() - 1), limits)).isEqualTo(new Incomplete());
        return (Message) outcome;
    }

    static void assertRefused(String text, int status, String detail) {
        assertRefused(text, DEFAULTS, status, detail);
    }

    static void assertRefused(String text, HeadLimits limits, int status, String detail) {
        assertThat(feedEveryWay(text, limits)).isEqualTo(new Refused(status, detail));
    }

    private static Outcome feedEveryWay(String text, HeadLimits limits) {
        String bytes = text.replace("|", "\r\n");
        Outcome whole = feed(bytes, limits);
        for (int cut = 1; cut < bytes.length(); cut++) {
            assertThat(feed(bytes, limits, cut)).as("split at %d", cut).isEqualTo(whole);
        }
        assertThat(feedByteByByte(bytes, limits)).as("byte by byte").isEqualTo(whole);
        assertThat(feed(bytes + NEXT_REQUEST, limits)).as("with trailing bytes").isEqualTo(whole);
        return whole;
    }

    static Outcome feedByteByByte(String bytes, HeadLimits limits) {
        return feed(bytes, limits, IntStream.range(1, bytes.length()).toArray());
    }

    /** Feeds the pieces between some cuts, which are in rising order. */
    static Outcome feed(String bytes, HeadLimits limits, int... cuts) {
        Wire wire = new Wire(limits);
        try {
            for (int i = 0; i <= cuts.length; i++) {
                int end = i == cuts.length ? bytes.length() : cuts[i];
                if (wire.add(bytes.substring(i == 0 ? 0 : cuts[i - 1], end))) {
                    return wire.message(end - wire.in.remaining());
                }
            }
            return new Incomplete();
        } catch (BadMessageException e) {
            // How much had arrived when a limit was passed is the one thing that depends on the split.
            return new Refused(e.status(), e.detail().replaceFirst("no end after \\d+$", "no end after N"));
        }
    }

    private boolean add(String piece) throws BadMessageException {
        // A parser that looks past the limit finds the end of a head there.
        in.add((piece + "\r\n\r\n").getBytes(ISO_8859_1), piece.length());
        if (head == null) {
            head = parser.parse(in);
            if (head == null) {
                return false;
            }
            decoder = new BodyDecoder(head.bodyLength(), limits);
        }
        int count;
        while ((count = decoder.next(in)) > 0) {
            int taken = (count + 1) / 2; // A reader may take any part.
            body.append(new String(in.array(), in.position(), taken, ISO_8859_1));
            decoder.consume(in, taken);
        }
        return count == BodyDecoder.END;
    }

    private Message message(int consumed) {
        return new Message(
                head.method(),
                head.target(),
                head.path(),
                head.http10(),
                fields(head.headers()),
                head.bodyLength(),
                head.keepAlive(),
                head.expectsContinue(),
                body.toString(),
                fields(decoder.trailers()),
                consumed);
    }

    private static List<String> fields(HeaderBlock block) {
        return IntStream.range(0, block.size())
                .mapToObj(field -> block.name(field) + "=" + block.value(field))
                .toList();
    }

    static ByteCursor cursor(String text) {
        byte[] bytes = text.replace("|", "\r\n").getBytes(ISO_8859_1);
        ByteCursor in = new ByteCursor();
        in.add(bytes, bytes.length);
        return in;
    }
}
