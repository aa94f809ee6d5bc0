package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.internal.base.HeaderBlock;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What a proxy changes in the messages that it passes on: RFC 9110 §7.6. */
final class Forwarding {
    private static final Set<String> HOP_BY_HOP = Set.of(
            "connection",
            "http2-settings",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "proxy-connection",
            "te",
            "transfer-encoding",
            "upgrade");

    /** This hop has answered Expect, and says the rest itself, so that a caller cannot. */
    private static final Set<String> RESTATED =
            Set.of("expect", "forwarded", "host", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto");

    private Forwarding() {}

    static Request request(Request received) {
        Headers headers = received.headers();
        HeaderBlock.Builder fields = without(headers, RESTATED);
        if (headers.lists("TE", "trailers")) {
            fields.add("TE", "trailers"); // Trailers are passed on, and gRPC servers insist on hearing so.
            fields.add("Connection", "TE"); // RFC 9110 §10.1.4
        }
        List<String> callers = new ArrayList<>(headers.all("X-Forwarded-For"));
        callers.add(
                received.remoteAddress().orElseThrow() instanceof InetSocketAddress peer
                        ? peer.getAddress().getHostAddress()
                        : "unknown");
        fields.add("X-Forwarded-For", String.join(", ", callers));
        fields.add("X-Forwarded-Proto", received.scheme());
        received.authority().ifPresent(host -> fields.add("X-Forwarded-Host", host));
        return received.withHeaders(Headers.wrap(fields.build()));
    }

    static Headers endToEnd(Headers reply) {
        return Headers.wrap(without(reply, Set.of()).build());
    }

    private static HeaderBlock.Builder without(Headers headers, Set<String> others) {
        Set<String> options = new HashSet<>();
        for (String value : headers.all("Connection")) {
            for (String option : value.split(",", -1)) {
                options.add(option.strip().toLowerCase(Locale.ROOT));
            }
        }
        HeaderBlock block = headers.block();
        return new HeaderBlock.Builder().addIf(block, field -> {
            String name = block.name(field).toLowerCase(Locale.ROOT);
            return !HOP_BY_HOP.contains(name) && !others.contains(name) && !options.contains(name);
        });
    }
}
