package dev.treadle.benchmarks.vertx;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;

/** The reply of {@code /stream}, written as fast as the connection takes it. */
final class Pieces {
    private static final Buffer PIECE = Buffer.buffer(Work.piece());

    private final HttpServerResponse response;
    private int left = Setup.FILE_BYTES / Setup.WRITE_BYTES;

    private Pieces(HttpServerResponse response) {
        this.response = response;
    }

    static void send(HttpServerResponse response) {
        Pieces pieces = new Pieces(response);
        response.setChunked(true).drainHandler(_ -> pieces.resume());
        pieces.resume();
    }

    private void resume() {
        while (left > 0 && !response.writeQueueFull()) {
            if (--left == 0) {
                response.end(PIECE);
            } else {
                response.write(PIECE);
            }
        }
    }
}
