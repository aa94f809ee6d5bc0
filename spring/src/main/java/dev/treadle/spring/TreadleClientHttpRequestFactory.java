package dev.treadle.spring;

import dev.treadle.client.Client;
import java.net.URI;
import java.util.Objects;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Lets {@code RestClient} and {@code RestTemplate} call through a Treadle {@link Client}, which stays its owner's to close. */
public final class TreadleClientHttpRequestFactory implements ClientHttpRequestFactory {
    private final Client client;
    private final ClientFailures failures;

    public TreadleClientHttpRequestFactory(Client client) {
        this(client, new ClientFailures(null));
    }

    TreadleClientHttpRequestFactory(Client client, ClientFailures failures) {
        this.client = Objects.requireNonNull(client);
        this.failures = failures;
    }

    public Client client() {
        return client;
    }

    @Override
    public ClientHttpRequest createRequest(URI uri, HttpMethod method) {
        return new ClientCall(client, failures, uri, method);
    }
}
