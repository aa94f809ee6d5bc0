package dev.treadle.microprofile;

import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.concurrent.Registration;
import dev.treadle.tls.Tls;
import jakarta.ws.rs.core.Configuration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.glassfish.jersey.client.ClientProperties;
import org.glassfish.jersey.client.JerseyClient;
import org.glassfish.jersey.client.spi.Connector;
import org.glassfish.jersey.client.spi.ConnectorProvider;
import org.jspecify.annotations.Nullable;

/**
 * Sends the calls of Jakarta REST's client, and so of MicroProfile's, through a {@link Client}.
 *
 * @hidden
 */
public final class Connectors implements ConnectorProvider {
    private static volatile @Nullable Shared shared;

    /** The running application's client, which is built when it is first needed. */
    private static final class Shared {
        final Supplier<ClientBuilder> builders;
        final UnaryOperator<Client> watch;
        private @Nullable Client client;

        Shared(Supplier<ClientBuilder> builders, UnaryOperator<Client> watch) {
            this.builders = builders;
            this.watch = watch;
        }

        synchronized Client client() {
            if (client == null) {
                client = watch.apply(builders.get().build());
            }
            return client;
        }

        synchronized void close() {
            if (client != null) {
                client.close();
            }
        }
    }

    static Registration use(Supplier<ClientBuilder> builders, UnaryOperator<Client> watch) {
        Shared own = new Shared(builders, watch);
        shared = own;
        return () -> {
            shared = null;
            own.close();
        };
    }

    /** Clients share the application's pools and limits, unless they connect in a way of their own. */
    @Override
    public Connector getConnector(jakarta.ws.rs.client.Client owner, Configuration config) {
        Shared application = shared;
        boolean ownTls = !(owner instanceof JerseyClient jersey && jersey.isDefaultSslContext());
        int connectMillis = ClientProperties.getValue(config.getProperties(), ClientProperties.CONNECT_TIMEOUT, 0);
        Object proxy = config.getProperty(ClientProperties.PROXY_URI);
        if (application != null && !ownTls && connectMillis <= 0 && proxy == null) {
            return new ClientConnector(application.client(), () -> {});
        }
        ClientBuilder builder = application == null ? Client.builder() : application.builders.get();
        if (ownTls) {
            try {
                builder.tls(Tls.builder().sslContext(owner.getSslContext()).build());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        if (connectMillis > 0) {
            builder.connectTimeout(Duration.ofMillis(connectMillis));
        }
        if (proxy != null) {
            URI address = URI.create(proxy.toString().contains("://") ? proxy.toString() : "http://" + proxy);
            builder.proxy(ProxySelector.of(InetSocketAddress.createUnresolved(
                    address.getHost(), address.getPort() < 0 ? 80 : address.getPort())));
        }
        Client own = builder.build();
        return new ClientConnector(application == null ? own : application.watch.apply(own), own::close);
    }
}
