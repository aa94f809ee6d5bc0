package dev.treadle.internal.codec.websocket;

import dev.treadle.internal.base.Ascii;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Base64;

/** {@code Sec-WebSocket-Key} and its answer: RFC 6455 §4.2. */
public final class HandshakeKey {
    private static final String GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    private static final int NONCE_BYTES = 16;

    private HandshakeKey() {}

    public static String random() {
        byte[] nonce = new byte[NONCE_BYTES];
        new SecureRandom().nextBytes(nonce);
        return Base64.getEncoder().encodeToString(nonce);
    }

    public static boolean isValid(String key) {
        try {
            return Base64.getDecoder().decode(key).length == NONCE_BYTES;
        } catch (IllegalArgumentException _) {
            return false;
        }
    }

    /** The value of {@code Sec-WebSocket-Accept}. */
    public static String answer(String key) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-1").digest(Ascii.bytes(key + GUID));
            return Base64.getEncoder().encodeToString(digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-1", e);
        }
    }
}
