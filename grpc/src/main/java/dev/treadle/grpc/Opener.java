package dev.treadle.grpc;

import dev.treadle.client.ClientException;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import io.grpc.Attributes;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.SecurityLevel;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends the head of a channel's call, with its credentials, and waits for the server if the call asks for that. */
record Opener(
        ClientChannel channel,
        MethodDescriptor<?, ?> method,
        CallOptions options,
        Headers.Builder head,
        @Nullable Deadline deadline) {
    private static final long FIRST_PAUSE_MILLIS = 50;
    private static final long MAX_PAUSE_MILLIS = 2000;

    /** Messages have a compression of their own, so the client is not to ask for HTTP's. */
    private static final Headers ALWAYS = Headers.of("te", "trailers", "accept-encoding", "identity");

    Response open(Outbound outbound) throws IOException, StatusException, InterruptedException {
        Cancellation signal = Cancellation.current();
        signal.throwIfCancelled();
        head.addAll(ALWAYS);
        if (options.getAuthority() != null) {
            head.add("host", options.getAuthority());
        }
        if (options.getCredentials() != null) {
            head.addAll(Fields.headers(fetch(options.getCredentials(), signal)));
        }
        Request request = Request.of("POST", "/" + method.getFullMethodName()).withHeaders(head.build());
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, MAX_PAUSE_MILLIS)) {
            try {
                Request timed = deadline == null
                        ? request
                        : request.withHeader(
                                Timeouts.HEADER, Timeouts.format(deadline.timeRemaining(TimeUnit.NANOSECONDS)));
                return channel.clientFor(method, deadline != null).open(timed.withBody(outbound.body()));
            } catch (ClientException e) {
                if (!options.isWaitForReady() || e.kind() != ClientException.Kind.CONNECT || !e.isUnprocessed()) {
                    throw e;
                }
            }
            signal.sleep(Duration.ofMillis(pause - ThreadLocalRandom.current().nextLong(pause / 2)));
        }
    }

    private Metadata fetch(CallCredentials credentials, Cancellation signal)
            throws StatusException, InterruptedException {
        CompletableFuture<Metadata> result = new CompletableFuture<>();
        try (Registration _ = signal.onCancel(() -> result.cancel(false))) {
            credentials.applyRequestMetadata(info(), Callbacks::startThread, new CallCredentials.MetadataApplier() {
                @Override
                public void apply(Metadata headers) {
                    result.complete(headers);
                }

                @Override
                public void fail(Status status) {
                    result.completeExceptionally(status.asException());
                }
            });
            return result.get();
        } catch (ExecutionException e) {
            throw Status.fromThrowable(e).asException();
        } catch (RuntimeException e) {
            throw Status.UNAUTHENTICATED
                    .withDescription("the call's credentials failed")
                    .withCause(e)
                    .asException();
        }
    }

    private CallCredentials.RequestInfo info() {
        return new CallCredentials.RequestInfo() {
            @Override
            public MethodDescriptor<?, ?> getMethodDescriptor() {
                return method;
            }

            @Override
            public CallOptions getCallOptions() {
                return options;
            }

            @Override
            public SecurityLevel getSecurityLevel() {
                return channel.isSecure() ? SecurityLevel.PRIVACY_AND_INTEGRITY : SecurityLevel.NONE;
            }

            @Override
            public String getAuthority() {
                return Objects.requireNonNullElseGet(options.getAuthority(), channel::authority);
            }

            @Override
            public Attributes getTransportAttrs() {
                return Attributes.EMPTY;
            }
        };
    }
}
