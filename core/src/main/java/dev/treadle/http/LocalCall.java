package dev.treadle.http;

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

    private LocalCall() {}

    static Response handle(Request request, Handler handler) throws Exception {
        return request.hasContext() ? handler.handle(request) : new LocalCall().call(request, handler);
    }

    private Response call(Request request, Handler handler) throws Exception {
        onComplete(_ -> request.body().close());
        Response response;
        try {
            response = handler.handle(request.withContext(this));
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
        Runnable end = () -> complete(response.status(), written.get(), failure);
        return response.withBody(new WrittenBody(out -> copy(body, out), body.declared, body::trailers, end));
    }

    private void copy(Body body, OutputStream out) throws IOException {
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
        } catch (Throwable e) {
            failure = e;
            throw e;
        }
    }
}
