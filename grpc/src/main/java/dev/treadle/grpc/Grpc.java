package dev.treadle.grpc;

import dev.treadle.client.Client;
import dev.treadle.http.Router;
import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Serves gRPC services as routes, and calls them through a client.
 *
 * {@snippet :
 * Router app = Router.builder().mount(Grpc.routes(new GreeterService())).build();
 * GreeterBlockingStub greeter = GreeterGrpc.newBlockingStub(Grpc.channel(client));
 * }
 *
 * <p>Each call has a virtual thread, on which its service may block. Sending a message waits while the peer is not
 * reading, so no producer can fill the heap.
 */
public final class Grpc {
    static final int MAX_MESSAGE_BYTES = 16 << 20;

    private Grpc() {}

    /** A route for each method of the services, with the default settings. */
    public static Router routes(BindableService... services) {
        Builder builder = builder();
        for (BindableService service : services) {
            builder.service(service);
        }
        return builder.build();
    }

    public static Builder builder() {
        return new Builder();
    }

    /**
     * A channel to the client's base URI, which speaks HTTP/2 whatever the client's version. The client's filters and
     * limits apply. Shutting the channel down leaves the client open.
     *
     * @throws IllegalArgumentException if the client has no base URI
     */
    public static ManagedChannel channel(Client client) {
        return new ClientChannel(client);
    }

    /** The services of a router, and their settings. Not thread-safe. */
    public static final class Builder {
        private final Map<String, ServerServiceDefinition> services = new LinkedHashMap<>();
        private final List<ServerInterceptor> interceptors = new ArrayList<>();
        private int maxMessageBytes = MAX_MESSAGE_BYTES;

        private Builder() {}

        public Builder service(BindableService service) {
            return service(service.bindService());
        }

        /** Takes a service with interceptors of its own, as {@link ServerInterceptors} returns it. */
        public Builder service(ServerServiceDefinition service) {
            String name = service.getServiceDescriptor().getName();
            if (services.putIfAbsent(name, service) != null) {
                throw new IllegalArgumentException("service " + name + " is added twice");
            }
            return this;
        }

        /** Adds an interceptor for every service. As with filters, and unlike in grpc-java, the first is outermost. */
        public Builder interceptor(ServerInterceptor interceptor) {
            interceptors.add(Objects.requireNonNull(interceptor));
            return this;
        }

        /** The largest message to receive, after decompression: 16 MiB by default. */
        public Builder maxMessageBytes(int bytes) {
            if (bytes < 1 || bytes > 1 << 30) {
                throw new IllegalArgumentException(
                        "maxMessageBytes is " + bytes + ", but must be from 1 to " + (1 << 30));
            }
            maxMessageBytes = bytes;
            return this;
        }

        /** The router, to mount in another or to serve by itself. Reflection lists the services of this one. */
        public Router build() {
            Context root = new ServiceList(List.copyOf(services.values())).context();
            Router.Builder routes = Router.builder();
            services.forEach((name, service) -> {
                for (ServerMethodDefinition<?, ?> method : ServerInterceptors.interceptForward(service, interceptors)
                        .getMethods()) {
                    routes.post(
                            "/" + method.getMethodDescriptor().getFullMethodName(),
                            new MethodRoute<>(method, root, maxMessageBytes));
                }
                routes.post("/" + name + "/{method}", new MissingMethod(name));
            });
            return routes.build();
        }
    }
}
