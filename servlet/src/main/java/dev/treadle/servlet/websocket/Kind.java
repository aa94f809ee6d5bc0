package dev.treadle.servlet.websocket;

import dev.treadle.websocket.Message;
import java.util.Locale;

/** The native kinds of message. A session has at most one handler for each. */
enum Kind {
    TEXT,
    BINARY,
    PONG;

    static Kind of(Message message) {
        return message.isText() ? TEXT : message.isPong() ? PONG : BINARY;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
