package dev.treadle.http;

import dev.treadle.concurrent.Registration;
import dev.treadle.internal.base.BulkOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The exchange of a request that no server carries, as in a test that calls a router. It ends when the reply is
 * returned or, if that is streamed, when its body is consumed or closed. So filters free what they hold here too.
 */
final class LocalCall extends Lifecycle {
    private final AtomicLong written = new AtomicLong();
    private volatile @Nullable Throwable failure;

    private LocalCall() {
        super(current(), innerSignal());
    }

    static Response handle(Request request, Handler handler) throws Exception {
        return request.hasContext() ? handler.handle(request) : new LocalCall().call(request, handler);
    }

    private Response call(Request request, Handler handler) throws Exception {
        Registration link = followParent();
        onComplete(_ -> {
            link.close();
            request.body().close();
        });
        receive(request.withContext(this));
        Response response;
        try {
            response = runAsChild(() -> answer(handler));
        } catch (Throwable e) {
            complete(null, 0, e);
            throw e;
        }
        failure = response.failure().orElse(null);
        if (!(response.body() instanceof StreamedBody body)) {
            complete(response.status(), response.body().length().orElse(0), failure);
            return response;
        }
        onComplete(_ -> body.close());
        Body.Writer writer = out -> this.<@Nullable Void, IOException>runAsChild(() -> {
            copy(response.status(), body, out);
            return null;
        });
        Runnable end = () -> complete(response.status(), written.get(), failure);
        return response.withBody(new WrittenBody(writer, body.declared, body::trailers, end));
    }

    private Response answer(Handler handler) throws Exception {
        try {
            Response response = handler.handle(request());
            checkOnTime(response.status(), response.body());
            return response;
        } finally {
            stopInterrupts();
        }
    }

    private void copy(Status status, Body body, OutputStream out) throws IOException {
        try {
            body.writeTo(new BulkOutputStream() {
                @Override
                protected void writeSome(byte[] bytes, int offset, int length) throws IOException {
                    out.write(bytes, offset, length);
                    written.addAndGet(length);
                }

                @Override
                public void flush() throws IOException {
                    out.flush();
                }
            });
            checkOnTime(status, body);
        } catch (Throwable e) {
            failure = e;
            throw e;
        }
    }
}
