package dev.treadle.spring;

import dev.treadle.server.ServerBuilder;
import dev.treadle.web.AccessLog;
import dev.treadle.web.FormLimits;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.util.unit.DataSize;

/**
 * The {@code treadle.server} properties. One that is not set leaves Treadle's default.
 *
 * @param maxRequests Requests that run at once. 10,000 by default, or fewer on a small heap.
 * @param maxQueuedRequests Requests that wait their turn, before a 503. 10,000 by default, or fewer on a small heap.
 * @param queueTimeout The longest wait for a turn or for buffer space. 5s by default.
 * @param maxStreams Open WebSockets and event streams. 100,000 by default, or fewer on a small heap.
 * @param maxConcurrentStreams Streams of one HTTP/2 connection. 1,000 by default.
 * @param maxBufferedBytes All that clients have sent and is in memory. A quarter of the heap by default.
 * @param maxHeaderCount The most headers of a request, or 431. 500 by default.
 * @param maxFormBytes The largest URL-encoded form, or text of a multipart one, or 413. 16MB by default.
 * @param maxFormFields The most fields or parts of a form, or 413. 10,000 by default.
 * @param maxDiscardBytes How much of an unread body is skipped to keep its connection. 16MB by default.
 * @param maxSessions The most HTTP sessions. By default one for each 8KB of heap, up to a million.
 * @param deadline The longest that a request takes, or 504. None by default.
 * @param headTimeout From a request's first byte to the end of its head. 30s by default.
 * @param readTimeout A read of a body with no progress. 60s by default.
 * @param writeTimeout A write of a reply with no progress. 60s by default.
 * @param idleTimeout How long an unused connection stays open. 620s by default.
 * @param reportPins Reports virtual threads that stay pinned for at least this long. Off by default.
 * @param trustedProxies The addresses and ranges whose forwarded headers count. By default, all internal ones.
 * @param accessLog A file to append a line for each request to, or stdout. None by default.
 * @param accessLogFormat The layout of the access log. Combined by default.
 */
@ConfigurationProperties(prefix = "treadle.server", ignoreUnknownFields = false)
record ServerSettings(
        @Nullable Integer maxRequests,
        @Nullable Integer maxQueuedRequests,
        @Nullable Duration queueTimeout,
        @Nullable Integer maxStreams,
        @Nullable Integer maxConcurrentStreams,
        @Nullable DataSize maxBufferedBytes,
        @Nullable Integer maxHeaderCount,
        @Nullable DataSize maxFormBytes,
        @Nullable Integer maxFormFields,
        @Nullable DataSize maxDiscardBytes,
        @Nullable Integer maxSessions,
        @Nullable Duration deadline,
        @Nullable Duration headTimeout,
        @Nullable Duration readTimeout,
        @Nullable Duration writeTimeout,
        @Nullable Duration idleTimeout,
        @Nullable Duration reportPins,
        @Nullable List<String> trustedProxies,
        @Nullable String accessLog,
        AccessLog.@Nullable Format accessLogFormat) {

    void applyTo(ServerBuilder server) {
        PropertyMapper map = PropertyMapper.get();
        map.from(maxRequests).to(server::maxRequests);
        map.from(maxQueuedRequests).to(server::maxQueuedRequests);
        map.from(queueTimeout).to(server::queueTimeout);
        map.from(maxStreams).to(server::maxStreams);
        map.from(maxConcurrentStreams).to(server::maxConcurrentStreams);
        map.from(maxBufferedBytes).as(DataSize::toBytes).to(server::maxBufferedBytes);
        map.from(maxHeaderCount).to(server::maxHeaderCount);
        map.from(maxDiscardBytes).as(DataSize::toBytes).to(server::maxDiscardBytes);
        map.from(deadline).to(server::deadline);
        map.from(headTimeout).to(server::headTimeout);
        map.from(readTimeout).to(server::readTimeout);
        map.from(writeTimeout).to(server::writeTimeout);
        map.from(idleTimeout).to(server::idleTimeout);
        map.from(reportPins).to(server::reportPins);
    }

    FormLimits applyTo(FormLimits usual) {
        return usual.withMaxFormBytes(
                        maxFormBytes == null ? usual.maxFormBytes() : Math.toIntExact(maxFormBytes.toBytes()))
                .withMaxFields(maxFormFields == null ? usual.maxFields() : maxFormFields);
    }
}
