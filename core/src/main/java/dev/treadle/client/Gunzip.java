package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.internal.base.GzipDecoder;
import dev.treadle.internal.base.HeaderBlock;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Decodes content that the client itself asked to have compressed. */
final class Gunzip extends ReplyStream {

    private final ReplyContent content;

    /** Held across a read, which a close must not wait for. It guards the fields below. */
    private final ReentrantLock reading = new ReentrantLock();

    private final GzipDecoder decoder;
    private boolean ended;
    private boolean closed;
    private @Nullable IOException failure;

    Gunzip(Call call, ReplyContent content) {
        super(call);
        this.content = content;
        this.decoder = new GzipDecoder(content);
    }

    static boolean applies(Headers reply) {
        List<String> codings = reply.all("Content-Encoding");
        return codings.size() == 1
                && (codings.getFirst().equalsIgnoreCase("gzip")
                        || codings.getFirst().equalsIgnoreCase("x-gzip"));
    }

    @Override
    public long length() {
        return -1;
    }

    @Override
    public @Nullable HeaderBlock trailers() {
        return content.trailers();
    }

    @Override
    protected int readSome(byte[] into, int offset, int count) throws IOException {
        reading.lock();
        try {
            if (failure != null) {
                throw failure;
            }
            if (closed && !ended) {
                throw call.explain(call.closed());
            }
            int taken = ended ? -1 : decoder.read(into, offset, count);
            ended = taken < 0;
            return taken;
        } catch (ZipException e) {
            failure = call.failure(ClientException.Kind.MALFORMED, "the reply's gzip is malformed: " + e.getMessage());
            release();
            throw failure;
        } finally {
            reading.unlock();
        }
    }

    /** An inflater that is in use is left to the JDK's cleaner. */
    @Override
    void release() {
        content.close();
        if (reading.tryLock()) {
            try {
                closed = true;
                decoder.close();
            } finally {
                reading.unlock();
            }
        }
    }
}
