package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.internal.base.HeaderBlock;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Decodes content that the client itself asked to have compressed. */
final class Gunzip extends ReplyStream {
    private static final int BUFFER_BYTES = 16 * 1024;

    private final ReplyContent content;

    /** Held across a read, which a close must not wait for. It guards the fields below. */
    private final ReentrantLock reading = new ReentrantLock();

    private @Nullable InputStream decoded;
    private boolean ended;
    private @Nullable IOException failure;

    Gunzip(Call call, ReplyContent content) {
        super(call);
        this.content = content;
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
            return ended ? -1 : decode(into, offset, count);
        } catch (ZipException | EOFException e) {
            String problem = e instanceof EOFException ? "it ends early" : e.getMessage();
            failure = call.failure(ClientException.Kind.MALFORMED, "the reply's gzip is malformed: " + problem);
            release();
            throw failure;
        } finally {
            reading.unlock();
        }
    }

    private int decode(byte[] into, int offset, int count) throws IOException {
        if (decoded == null) {
            PushbackInputStream source = new PushbackInputStream(content) {
                // The JDK may look for another member only if something is available.
                @Override
                public int available() {
                    return 1;
                }
            };
            int first = source.read();
            if (first < 0) {
                return -1; // Some servers label a body that is empty.
            }
            source.unread(first);
            decoded = new GZIPInputStream(source, BUFFER_BYTES);
        }
        int taken = decoded.read(into, offset, count);
        if (taken < 0) {
            // The JDK takes any failure between members for the end. The content remembers it.
            if (content.read() >= 0) {
                throw new ZipException("bytes follow its end");
            }
            ended = true;
            decoded.close();
        }
        return taken;
    }

    /** An inflater that is in use is left to the JDK's cleaner. */
    @Override
    void release() {
        content.close();
        if (reading.tryLock()) {
            try {
                if (decoded != null && !ended) {
                    failure = failure == null ? call.closed() : failure;
                    decoded.close();
                }
            } catch (IOException _) {
                // The content closes without fail.
            } finally {
                reading.unlock();
            }
        }
    }
}
