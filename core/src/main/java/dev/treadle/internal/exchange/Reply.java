package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.FileRegion;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rules of a reply that hold in every HTTP version: there is one, some have no content, a declared length is kept,
 * and a part never passes for the whole. A subclass puts it on the wire.
 *
 * <p>The monitor guards the state, and is held while a write waits for the peer. So writers on several threads take
 * turns, and none can write once the reply has ended.
 */
public abstract class Reply {
    /** For a length that is not known, or must not be declared. */
    protected static final long NO_LENGTH = -1;

    /** Small writes are gathered up to this size, and files up to this size leave in one write with their head. */
    private static final int BUFFER_BYTES = 16 * 1024;

    /** A long body is gathered up to this size, which saves seven system calls in eight. */
    private static final int WIDE_BUFFER_BYTES = 128 * 1024;

    /** Only so many replies at once, or clients that read slowly would fill the heap. */
    private static final Semaphore WIDE_BUFFERS = new Semaphore(64);

    /** Dropping costs nothing and never fails, so an endless writer would keep its carrier for ever. */
    private static final int MAX_DROPPED_BYTES = 1024 * 1024;

    /** Where the kernel cannot copy a file, it goes through the heap in parts of this size. */
    private static final int FILE_PART_BYTES = 128 * 1024;

    private static final byte[] NO_BYTES = {};
    private static final Cancellation FIRED = fired();

    private enum State {
        NEW,
        /** The head is chosen, but nothing has left, so an error reply can still take its place. */
        STARTED,
        COMMITTED,
        ENDED,
        /** It was cut short. */
        ABORTED,
        /** The exchange ended with nothing sent. */
        DROPPED
    }

    private final boolean headRequest;
    private State state = State.NEW;
    private Status status = Status.OK;
    private HeaderBlock headers = HeaderBlock.EMPTY;
    private HeaderBlock sentTrailers = HeaderBlock.EMPTY;
    private long length;
    private long written;
    private long dropped;
    private boolean refusedContent;
    private volatile boolean overdue;
    private volatile boolean preempted;
    private @Nullable ByteBuilder gathered;

    private boolean wide;
    private byte[] filePart = NO_BYTES;
    private @Nullable RequestBody requestBody;

    /** Until it is given another, no write waits. */
    private Cancellation signal = FIRED;

    protected Reply(boolean headRequest) {
        this.headRequest = headRequest;
    }

    private static Cancellation fired() {
        Cancellation signal = new Cancellation();
        signal.cancel(Reason.REQUESTED);
        return signal;
    }

    /** Lets writes wait for the peer, until a signal fires. */
    public final void waitUntil(Cancellation cancellation) {
        signal = cancellation;
    }

    /** Makes a write that would have to wait fail. */
    final void neverWait() {
        signal = FIRED;
    }

    /** What ends a write's wait. */
    protected final Cancellation signal() {
        return signal;
    }

    final void answer(RequestBody body) {
        requestBody = body;
    }

    /** The body of the request, whose fate the head may have to take into account. */
    protected final @Nullable RequestBody requestBody() {
        return requestBody;
    }

    /** Sends a 1xx. */
    protected abstract void writeInterim(Status interim, HeaderBlock fields) throws IOException;

    /** Sends a whole reply. {@code declared} differs from the length of the content where that must be left out. */
    protected abstract void writeWhole(Status code, HeaderBlock fields, long declared, byte[] content)
            throws IOException;

    /** Queues the head of a reply whose content follows. */
    protected abstract void writeHead(Status code, HeaderBlock fields, long declared) throws IOException;

    /** Sends what is queued, then some content, which may be none. */
    protected abstract void writeData(byte[] bytes, int offset, int count) throws IOException;

    /** Sends what is queued, then some of a file from {@code done} on. Returns how much, which may be nothing. */
    protected long writeFile(FileRegion file, long done) throws IOException {
        if (filePart.length == 0) {
            filePart = new byte[(int) Math.min(file.length(), FILE_PART_BYTES)];
        }
        int count = file.read(done, filePart, 0, filePart.length);
        writeData(filePart, 0, count);
        return count;
    }

    /** Sends what is queued, then the last of the content, then the end. */
    protected abstract void writeEnd(byte[] bytes, int count, HeaderBlock trailers) throws IOException;

    /** Sends a whole reply without the handler's thread, which may not come back for long. */
    protected void writeInstead(Status code, HeaderBlock fields, long declared, byte[] content) throws IOException {
        writeWhole(code, fields, declared, content);
    }

    /** Tells the peer at once that the reply is cut short. It takes no lock, and ends a write that waits. */
    protected abstract void cut();

    /** Whether the peer can no longer be written to. */
    protected abstract boolean isDisconnected();

    /** Whether a write is waiting for the peer to read. */
    protected abstract boolean isWaitingForPeer();

    /** Whether a write failed only because the reply has no content, which is nobody's fault. */
    final boolean refusedContent() {
        return refusedContent;
    }

    /** Whether a whole reply was handed to the connection. If not, the connection must tell the peer. */
    public final boolean isEnded() {
        return state == State.ENDED;
    }

    /** The status that was sent, once the exchange is over. */
    final @Nullable Status sentStatus() {
        return state == State.DROPPED ? null : status;
    }

    final Headers sentHeaders() {
        return state == State.DROPPED ? Headers.EMPTY : Headers.wrap(headers);
    }

    final Headers sentTrailers() {
        return Headers.wrap(sentTrailers);
    }

    final long bodyBytes() {
        return written;
    }

    /** Sends a 1xx and returns true, unless it is too late for one. */
    public final synchronized boolean inform(Status interim, HeaderBlock fields) throws IOException {
        boolean inTime = state == State.NEW || state == State.STARTED;
        if (inTime) {
            writeInterim(interim, fields);
            if (interim == Status.CONTINUE && requestBody != null) {
                requestBody.invited();
            }
        }
        return inTime;
    }

    /** Sends a 101, which ends the reply. */
    public final void sendSwitch(HeaderBlock fields) throws IOException {
        sendWhole(Status.SWITCHING_PROTOCOLS, fields, NO_BYTES);
    }

    /** The content that follows a head may be made from the request's, and after the head it is too late to ask. */
    private void inviteBeforeHead() throws IOException {
        if (requestBody != null && requestBody.awaitsInvitation() && status.isSuccess()) {
            inform(Status.CONTINUE, HeaderBlock.EMPTY);
        }
    }

    /** Sends a reply of any kind but deferred. {@code onStreaming} is told before a body that is produced as it goes. */
    public final void send(Response response, Consumer<Body> onStreaming) throws IOException {
        Body body = response.body();
        HeaderBlock fields = response.headers().block();
        byte[] bytes = body.array();
        if (bytes != null) {
            sendWhole(response.status(), fields, bytes);
            return;
        }
        try (body;
                FileRegion file = body.openFile()) {
            if (file != null) {
                sendFile(response.status(), fields, file);
                return;
            }
            OutputStream out = start(response.status(), fields, body.length().orElse(NO_LENGTH));
            try {
                if (hasContent()) {
                    onStreaming.accept(body);
                    body.writeTo(out);
                }
                end(hasContent() ? body.trailers() : Headers.EMPTY);
            } catch (Throwable e) {
                retract();
                throw e;
            }
        }
    }

    private synchronized void sendWhole(Status code, HeaderBlock fields, byte[] bytes) throws IOException {
        // An empty reply to HEAD may come from a route that knows the length and did not build the content.
        boolean standsIn = bytes.length == 0 && headRequest && fields.has(KnownHeader.CONTENT_LENGTH);
        choose(code, fields, standsIn ? NO_LENGTH : bytes.length);
        byte[] content = hasContent() ? bytes : NO_BYTES;
        state = State.ABORTED;
        writeWhole(code, fields, length, content);
        written = content.length;
        state = State.ENDED;
    }

    /** Answers in place of a handler that is still running, or cuts short what that has begun to send. */
    final synchronized void preempt(Supplier<Response> answer) {
        if (state == State.ENDED || state == State.DROPPED) {
            return;
        }
        try {
            if (retract()) {
                Response response = answer.get();
                byte[] bytes = response.body().bytes();
                choose(response.status(), response.headers().block(), bytes.length);
                state = State.ABORTED;
                neverWait();
                writeInstead(status, headers, length, hasContent() ? bytes : NO_BYTES);
                written = hasContent() ? bytes.length : 0;
                state = State.ENDED;
            }
        } catch (IOException _) {
            // The peer has gone, or is not reading.
        } finally {
            preempted = true;
            if (state != State.ENDED) {
                cut();
            }
        }
    }

    final boolean isPreempted() {
        return preempted;
    }

    /** From now on only an error's content is taken: a writer that gives up and returns has not written the whole. */
    final void markOverdue() {
        overdue = true;
    }

    private void checkOnTime() throws IOException {
        if (overdue && !status.isServerError()) {
            throw new IOException("the deadline has passed", new CancelledException(Reason.DEADLINE));
        }
    }

    private synchronized void sendFile(Status code, HeaderBlock fields, FileRegion file) throws IOException {
        if (file.length() <= BUFFER_BYTES && !headRequest) {
            sendWhole(code, fields, file.readAll());
            return;
        }
        choose(code, fields, file.length());
        if (hasContent()) {
            inviteBeforeHead();
            state = State.ABORTED;
            writeHead(code, fields, length);
            while (written < length) {
                // A peer that keeps up never makes this wait, which is where it would hear of a deadline.
                checkOnTime();
                written += writeFile(file, written);
            }
            state = State.COMMITTED;
        }
        finish(HeaderBlock.EMPTY);
    }

    /** Chooses the head, and returns the stream for the content. */
    final synchronized OutputStream start(Status code, HeaderBlock fields, long bodyLength) throws IOException {
        choose(code, fields, bodyLength);
        ByteBuilder buffer = new ByteBuilder(512);
        gathered = buffer;
        return new BulkOutputStream() {
            @Override
            protected void writeSome(byte[] bytes, int offset, int count) throws IOException {
                Reply.this.write(buffer, bytes, offset, count);
            }

            @Override
            public void flush() throws IOException {
                Reply.this.flush(buffer);
            }
        };
    }

    private void choose(Status code, HeaderBlock fields, long bodyLength) throws IOException {
        if (preempted) {
            throw new CancelledException(Reason.DEADLINE);
        }
        if (state == State.ABORTED || state == State.DROPPED) {
            throw new IOException("the reply was aborted");
        }
        if (state != State.NEW) {
            throw new IllegalStateException("a reply was started already");
        }
        // RFC 9110 §8.6: a 204 has no length, and a 304's is that of the reply it stands for. §15.3.6: a 205 is empty.
        length = switch (code.code()) {
            case 101, 204 -> NO_LENGTH;
            case 205 -> 0;
            case 304 -> declaredLength(fields);
            default -> bodyLength == NO_LENGTH ? declaredLength(fields) : bodyLength;
        };
        status = code;
        headers = fields;
        state = State.STARTED;
    }

    private static long declaredLength(HeaderBlock fields) {
        int field = fields.find(KnownHeader.CONTENT_LENGTH, 0);
        if (field < 0) {
            return NO_LENGTH;
        }
        long declared = fields.number(field);
        if (declared < 0) {
            throw new IllegalArgumentException("Content-Length " + Log.quote(fields.value(field)) + " is not a length");
        }
        return declared;
    }

    private boolean hasContent() {
        return !headRequest
                && status != Status.NO_CONTENT
                && status != Status.RESET_CONTENT
                && status != Status.NOT_MODIFIED;
    }

    /** The buffer identifies the stream, so that one from a retracted reply stays dead. */
    private synchronized void write(ByteBuilder buffer, byte[] bytes, int offset, int count) throws IOException {
        if (buffer != gathered) {
            refusedContent = state == State.ENDED && !hasContent();
            throw new IOException("the reply has ended");
        }
        checkOnTime();
        if (isDisconnected()) {
            abort();
            throw new IOException("the connection is closed");
        }
        if (!hasContent()) {
            dropped += count;
            if (dropped > MAX_DROPPED_BYTES) {
                finish(HeaderBlock.EMPTY);
            }
            return;
        }
        if (length != NO_LENGTH && count > length - written) {
            throw wrongLength("at least " + (written + count));
        }
        if (buffer.length() > 0
                && (count >= BUFFER_BYTES || count > (wide ? WIDE_BUFFER_BYTES : BUFFER_BYTES) - buffer.length())) {
            flush(buffer);
            wide = wide || (count < BUFFER_BYTES && written >= 2 * BUFFER_BYTES && WIDE_BUFFERS.tryAcquire());
        }
        written += count;
        int direct = count < BUFFER_BYTES ? 0 : count - withheld();
        if (direct > 0) {
            transmit(bytes, offset, direct);
        }
        buffer.append(bytes, offset + direct, count - direct);
    }

    /** The last byte of a declared length waits for the end: with it, the peer would take a failed body as whole. */
    private int withheld() {
        return written == length && written > 0 ? 1 : 0;
    }

    private synchronized void flush(ByteBuilder buffer) throws IOException {
        if (state == State.ENDED) {
            return; // Wrapping streams flush when they are closed.
        }
        if (buffer != gathered) {
            throw new IOException("the reply was aborted");
        }
        checkOnTime();
        if (!hasContent()) {
            finish(HeaderBlock.EMPTY);
        } else if (length != 0) { // The head of an empty body is all of it, and waits like a last byte.
            int count = buffer.length() - withheld();
            transmit(buffer.array(), 0, count);
            buffer.discard(count);
        }
    }

    private void transmit(byte[] bytes, int offset, int count) throws IOException {
        try {
            commit();
            writeData(bytes, offset, count);
        } catch (Throwable e) {
            abort();
            throw e;
        }
    }

    private void commit() throws IOException {
        if (state == State.STARTED) {
            inviteBeforeHead();
            state = State.COMMITTED;
            writeHead(status, headers, length);
        }
    }

    /** Ends a started reply. It does nothing to one that has ended. */
    final synchronized void end(Headers trailers) throws IOException {
        if (preempted) {
            throw new CancelledException(Reason.DEADLINE);
        }
        switch (state) {
            case NEW -> throw new IllegalStateException("no reply was started");
            case ABORTED, DROPPED -> throw new IOException("the reply was aborted");
            case STARTED, COMMITTED -> {
                checkOnTime();
                finish(trailers.block());
            }
            case ENDED -> {}
        }
    }

    private void finish(HeaderBlock trailers) throws IOException {
        if (hasContent() && length != NO_LENGTH && written != length) {
            throw wrongLength(Long.toString(written));
        }
        ByteBuilder rest = gathered == null ? new ByteBuilder(0) : gathered;
        stopGathering();
        try {
            if (hasContent()) {
                commit();
                writeEnd(rest.array(), rest.length(), trailers);
                sentTrailers = trailers;
            } else {
                writeWhole(status, headers, length, NO_BYTES);
            }
            state = State.ENDED;
        } catch (Throwable e) {
            abort();
            throw e;
        }
    }

    private void stopGathering() {
        gathered = null;
        if (wide) {
            wide = false;
            WIDE_BUFFERS.release();
        }
    }

    private IOException wrongLength(String actual) {
        retract();
        return new IOException("the reply's body has " + actual + " bytes, but declared " + length);
    }

    /** Takes back a reply that has failed. Returns true if none of it has left, so that another can be sent. */
    final synchronized boolean retract() {
        stopGathering();
        if (state == State.STARTED) {
            state = State.NEW;
            written = 0;
        } else if (state == State.COMMITTED) {
            state = State.ABORTED;
        }
        return state == State.NEW;
    }

    /** Makes sure that nothing more is written. */
    final synchronized void abort() {
        if (retract()) {
            state = State.DROPPED;
        }
    }
}
