package dev.treadle.grpc;

import dev.treadle.client.Client;
import dev.treadle.http.Version;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** See {@link Grpc#channel}. The monitor guards its calls. */
final class ClientChannel extends ManagedChannel {
    private final URI base;
    private final Client unary;
    private final Client unaryWithDeadline;
    private final Client streaming;
    private final Set<ChannelCall<?, ?>> calls = new HashSet<>();
    private final CountDownLatch terminated = new CountDownLatch(1);
    private boolean shutdown;

    ClientChannel(Client client) {
        base = client.baseUri()
                .orElseThrow(() -> new IllegalArgumentException("a channel needs a client with a baseUri"));
        unary = client.withVersion(Version.HTTP_2).withMaxRedirects(0);
        unaryWithDeadline = unary.withReadTimeout(Duration.ZERO);
        // A stream's head can wait for its first message, so not even that is timed.
        streaming = unaryWithDeadline.longLived().withTimeout(Duration.ZERO);
    }

    @Override
    public <I, O> ClientCall<I, O> newCall(MethodDescriptor<I, O> method, CallOptions options) {
        ClientCall<I, O> call = new ChannelCall<>(this, method, options);
        return options.getStreamTracerFactories().isEmpty() ? call : new TracedCall<>(call, options);
    }

    Client clientFor(MethodDescriptor<?, ?> method, boolean hasDeadline) {
        return method.getType() != MethodDescriptor.MethodType.UNARY
                ? streaming
                : hasDeadline ? unaryWithDeadline : unary;
    }

    boolean isSecure() {
        return base.getScheme().equals("https");
    }

    @Override
    public String authority() {
        return base.getRawAuthority();
    }

    /** Returns false if the channel takes no more calls. */
    synchronized boolean enter(ChannelCall<?, ?> call) {
        return !shutdown && calls.add(call);
    }

    synchronized void leave(ChannelCall<?, ?> call) {
        calls.remove(call);
        checkTerminated();
    }

    private void checkTerminated() {
        if (shutdown && calls.isEmpty()) {
            terminated.countDown();
        }
    }

    @Override
    public synchronized ManagedChannel shutdown() {
        shutdown = true;
        checkTerminated();
        return this;
    }

    @Override
    public ManagedChannel shutdownNow() {
        List<ChannelCall<?, ?>> open;
        synchronized (this) {
            shutdown();
            open = List.copyOf(calls);
        }
        open.forEach(call -> call.abandon(Status.UNAVAILABLE.withDescription("the channel was shut down")));
        return this;
    }

    @Override
    public synchronized boolean isShutdown() {
        return shutdown;
    }

    @Override
    public boolean isTerminated() {
        return terminated.getCount() == 0;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return terminated.await(timeout, unit);
    }
}
