package shop.raw;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import shop.Events;

/** Async requests and non-blocking I/O, without Spring. */
final class AsyncProbes {
    private AsyncProbes() {}

    static void addTo(Map<String, Probe> probes, Events events) {
        probes.put("/async-complete", (request, response) -> {
            var facts = new Facts()
                    .add("supported", request::isAsyncSupported)
                    .attempt("contextBefore", request::getAsyncContext);
            AsyncContext async = request.startAsync();
            facts.add("started", request::isAsyncStarted)
                    .add("timeout", async::getTimeout)
                    .attempt("again", request::startAsync);
            async.start(() -> {
                new Facts().attempt("send", () -> facts.send(response));
                async.complete();
            });
        });
        probes.put("/async-dispatch", (request, _) -> request.startAsync().dispatch(DispatchProbes.target(request)));
        probes.put("/async-return", (request, response) -> {
            if (request.getDispatcherType() == DispatcherType.ASYNC) RequestProbes.paths(request, response);
            else Thread.startVirtualThread(request.startAsync()::dispatch);
        });
        probes.put("/async-timeout", (request, _) -> {
            AsyncContext async = request.startAsync();
            async.setTimeout(50);
            async.addListener(new Recorder(request.getParameter("name"), events));
        });
        probes.put("/async-throw", (request, _) -> {
            request.startAsync().addListener(new Recorder(request.getParameter("name"), events));
            throw new IllegalStateException("expected failure");
        });
        probes.put("/non-blocking", (request, response) -> {
            var copy = new Copy(request.startAsync(), request.getInputStream(), response.getOutputStream());
            request.getInputStream().setReadListener(copy);
        });
    }

    /** Reports every call once the request is complete. */
    private static final class Recorder implements AsyncListener {
        private final StringBuffer calls;
        private final Events events;

        Recorder(String name, Events events) {
            this.calls = new StringBuffer(name);
            this.events = events;
        }

        @Override
        public void onTimeout(AsyncEvent event) {
            calls.append(" timeout");
        }

        @Override
        public void onError(AsyncEvent event) {
            calls.append(" error");
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            calls.append(" start");
        }

        @Override
        public void onComplete(AsyncEvent event) {
            events.add(calls + " complete");
        }
    }

    /** Reads the whole body, and then writes it back. */
    private static final class Copy implements ReadListener, WriteListener {
        private final AsyncContext async;
        private final ServletInputStream in;
        private final ServletOutputStream out;
        private final Queue<byte[]> pieces = new ConcurrentLinkedQueue<>();

        Copy(AsyncContext async, ServletInputStream in, ServletOutputStream out) {
            this.async = async;
            this.in = in;
            this.out = out;
        }

        @Override
        public void onDataAvailable() throws IOException {
            byte[] buffer = new byte[4096];
            for (int count; !in.isFinished() && in.isReady() && (count = in.read(buffer)) >= 0; ) {
                pieces.add(Arrays.copyOf(buffer, count));
            }
        }

        @Override
        public void onAllDataRead() {
            out.setWriteListener(this);
        }

        @Override
        public void onWritePossible() throws IOException {
            while (out.isReady()) {
                if (pieces.isEmpty()) {
                    async.complete();
                    return;
                }
                out.write(pieces.remove());
            }
        }

        @Override
        public void onError(Throwable failure) {
            async.complete();
        }
    }
}
