package dev.treadle.spring;

import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.client.CookieJar;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.HttpCookieHandling;
import org.springframework.boot.http.client.HttpRedirects;
import org.springframework.util.ConcurrentLruCache;

/** Makes request factories from Boot's client settings. Those with equal settings share one client, with its pools and its limit for each host. */
public final class TreadleClientHttpRequestFactoryBuilder
        implements ClientHttpRequestFactoryBuilder<TreadleClientHttpRequestFactory> {
    private final Consumer<ClientBuilder> customizer;

    /** A client that drops out needs no closing: its idle connections time out. */
    private final ConcurrentLruCache<HttpClientSettings, Client> shared = new ConcurrentLruCache<>(64, this::client);

    public TreadleClientHttpRequestFactoryBuilder() {
        this(_ -> {});
    }

    private TreadleClientHttpRequestFactoryBuilder(Consumer<ClientBuilder> customizer) {
        this.customizer = customizer;
    }

    /** A builder that also changes each client, after Boot's settings have been applied. */
    public TreadleClientHttpRequestFactoryBuilder withClientCustomizer(Consumer<ClientBuilder> more) {
        return new TreadleClientHttpRequestFactoryBuilder(customizer.andThen(more));
    }

    @Override
    public TreadleClientHttpRequestFactory build(@Nullable HttpClientSettings given) {
        HttpClientSettings settings = Objects.requireNonNullElse(given, HttpClientSettings.defaults());
        // Two factories must not see each other's cookies.
        return new TreadleClientHttpRequestFactory(
                keepsCookies(settings) ? client(settings) : shared.get(settings),
                new ClientFailures(settings.inetAddressFilter()));
    }

    private static boolean keepsCookies(HttpClientSettings settings) {
        return settings.cookieHandling() != null && settings.cookieHandling() != HttpCookieHandling.DISABLE;
    }

    private Client client(HttpClientSettings settings) {
        ClientBuilder client = Client.builder();
        PropertyMapper map = PropertyMapper.get();
        map.from(settings.connectTimeout()).when(Duration::isPositive).to(client::connectTimeout);
        map.from(settings.readTimeout()).to(client::readTimeout);
        map.from(settings.sslBundle()).as(BundleTls::forClient).to(client::tls);
        map.from(settings.inetAddressFilter())
                .to(filter -> client.allowedAddresses(address -> filter.matches(address)));
        if (settings.redirects() == HttpRedirects.DONT_FOLLOW) {
            client.maxRedirects(0);
        }
        if (keepsCookies(settings)) {
            client.cookies(new CookieJar());
        }
        customizer.accept(client);
        return client.build();
    }
}
