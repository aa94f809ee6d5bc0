package dev.treadle.spring;

import dev.treadle.client.ClientBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;

/**
 * The {@code treadle.client} properties, for what Boot's {@code spring.http.clients} do not cover.
 *
 * @param maxCallsPerHost Calls to one host that run at once. 512 by default.
 * @param maxQueuedCalls Calls to one host that can wait. 10,000 by default.
 * @param queueTimeout The longest wait in that queue. 30s by default.
 * @param timeout The longest that a whole call takes. None by default.
 * @param idleTimeout How long an unused connection is kept. 50s by default.
 */
@ConfigurationProperties(prefix = "treadle.client", ignoreUnknownFields = false)
record ClientSettings(
        @Nullable Integer maxCallsPerHost,
        @Nullable Integer maxQueuedCalls,
        @Nullable Duration queueTimeout,
        @Nullable Duration timeout,
        @Nullable Duration idleTimeout) {
    void applyTo(ClientBuilder client) {
        PropertyMapper map = PropertyMapper.get();
        map.from(maxCallsPerHost).to(client::maxCallsPerHost);
        map.from(maxQueuedCalls).to(client::maxQueuedCalls);
        map.from(queueTimeout).to(client::queueTimeout);
        map.from(timeout).to(client::timeout);
        map.from(idleTimeout).to(client::idleTimeout);
    }
}
