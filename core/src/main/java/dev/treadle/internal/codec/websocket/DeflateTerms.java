package dev.treadle.internal.codec.websocket;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An agreement on permessage-deflate (RFC 7692 §7.1). Neither end keeps context, which a server may always demand.
 *
 * @param windowBits the bound that the peer has put on our window, or 0 for none
 */
public record DeflateTerms(int windowBits) {
    private static final String NAME = "permessage-deflate";
    private static final int MAX_WINDOW_BITS = 15;

    /** What a client asks for. */
    public static final String OFFER = NAME + "; server_no_context_takeover; client_no_context_takeover";

    /** Without context, a shorter message seldom shrinks by enough to pay for setting zlib up. */
    private static final int MIN_COMPRESSED_BYTES = 256;

    /** Accepts the first valid offer among the elements of {@code Sec-WebSocket-Extensions}, if there is one. */
    public static @Nullable DeflateTerms accept(List<String> offers) {
        for (String offer : offers) {
            DeflateTerms terms = parse(offer.toLowerCase(Locale.ROOT).split(";", -1));
            if (terms != null) {
                return terms;
            }
        }
        return null;
    }

    /** The terms of a client, or null if the server's answer does not grant {@link #OFFER}: §7.1.1.1, §7.1.2.2. */
    public static @Nullable DeflateTerms granted(String response) {
        String text = response.toLowerCase(Locale.ROOT);
        boolean valid = parse(text.split(";", -1)) != null
                && text.contains("server_no_context_takeover")
                && !text.contains("client_max_window_bits");
        return valid ? new DeflateTerms(0) : null;
    }

    /** §7: an offer with a parameter that is unknown, invalid or repeated is declined. */
    private static @Nullable DeflateTerms parse(String[] parts) {
        if (!parts[0].strip().equals(NAME)) {
            return null;
        }
        Set<String> seen = new HashSet<>();
        int windowBits = 0;
        for (int i = 1; i < parts.length; i++) {
            String[] pair = parts[i].split("=", 2);
            String name = pair[0].strip();
            int bits = pair.length == 1 ? 0 : bits(pair[1].strip());
            boolean valid = switch (name) {
                case "server_no_context_takeover", "client_no_context_takeover" -> bits == 0;
                case "client_max_window_bits" -> bits >= 0;
                case "server_max_window_bits" -> {
                    windowBits = bits;
                    yield bits > 0;
                }
                default -> false;
            };
            if (!valid || !seen.add(name)) {
                return null;
            }
        }
        return new DeflateTerms(windowBits);
    }

    private static int bits(String value) {
        for (int bits = 8; bits <= MAX_WINDOW_BITS; bits++) {
            if (value.equals(Integer.toString(bits)) || value.equals("\"" + bits + "\"")) {
                return bits;
            }
        }
        return -1;
    }

    /** The server's {@code Sec-WebSocket-Extensions}. */
    public String response() {
        return OFFER + (windowBits == 0 ? "" : "; server_max_window_bits=" + windowBits);
    }

    /** The JDK cannot narrow zlib's window, so under a bound only a message that fits within it is compressed. */
    public boolean compresses(int length) {
        return length >= MIN_COMPRESSED_BYTES
                && (windowBits == 0 || windowBits == MAX_WINDOW_BITS || length <= 1 << windowBits);
    }
}
