package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Compresses a deferred reply, once its head says what it is. */
final class GzipExchange implements Exchange, AutoCloseable {
    private final Exchange exchange;
    private final Compression compression;
    private final Request request;
    private volatile @Nullable GzipStream gzip;

    GzipExchange(Exchange exchange, Compression compression, Request request) {
        this.exchange = exchange;
        this.compression = compression;
        this.request = request;
    }

    @Override
    public void send(Response response) throws IOException {
        exchange.send(compression.compress(request, response));
    }

    @Override
    public OutputStream start(Status status, Headers headers) throws IOException {
        Response plain = Response.of(status, headers, Body.empty());
        long length = Compression.declaredLength(headers);
        Response head = compression.head(request, plain, length);
        OutputStream out = exchange.start(status, head.headers());
        if (!Compression.encodes(plain, head) || request.method().equals("HEAD")) {
            return out;
        }
        GzipStream stream = compression.open(out, length);
        gzip = stream;
        return stream.lent();
    }

    @Override
    public void end(Headers trailers) throws IOException {
        finish();
        exchange.end(trailers);
    }

    void finish() throws IOException {
        GzipStream stream = gzip;
        if (stream != null) {
            stream.finish();
        }
    }

    @Override
    public void close() {
        GzipStream stream = gzip;
        if (stream != null) {
            stream.close();
        }
    }

    @Override
    public Request request() {
        return exchange.request();
    }

    @Override
    public void inform(Status status, Headers headers) throws IOException {
        exchange.inform(status, headers);
    }

    @Override
    public Tunnel upgrade(String protocol, Headers headers) throws IOException {
        return exchange.upgrade(protocol, headers);
    }

    @Override
    public boolean hold(long bytes) {
        return exchange.hold(bytes);
    }

    @Override
    public Response errorReply(Throwable failure) {
        return exchange.errorReply(failure);
    }

    @Override
    public void abort() {
        exchange.abort();
    }

    @Override
    public boolean isStarted() {
        return exchange.isStarted();
    }
}
