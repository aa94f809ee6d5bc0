package dev.treadle.web;

import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HttpDate;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.time.Instant;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** One line of an access log, in ASCII. */
final class LogLine {
    /** What nginx logs for a request whose client left before any reply. */
    private static final int CLIENT_LEFT = 499;

    /** Formatting a date costs more than the rest of a line. */
    private static volatile Stamp latest = new Stamp(0, "", "");

    private record Stamp(long second, String common, String iso) {}

    private final Request request;
    private final long arrived;
    private final Observer.Outcome outcome;
    private final ByteBuilder out = new ByteBuilder(256);

    /** {@code request} is as it arrived. */
    LogLine(Request request, long arrivedMillis, Observer.Outcome outcome) {
        this.request = request;
        this.arrived = arrivedMillis;
        this.outcome = outcome;
    }

    ByteBuilder in(AccessLog.Format format) {
        if (format == AccessLog.Format.JSON) {
            json();
        } else {
            text(format == AccessLog.Format.COMBINED);
        }
        out.append('\n');
        return out;
    }

    private void text(boolean combined) {
        out.append(client());
        out.append(" - ");
        String user = user();
        byte[] name = (user == null || user.isEmpty() ? "-" : user).getBytes(StandardCharsets.UTF_8);
        escape(Ascii.text(name, 0, name.length), false, '!');
        out.append(stamp().common);
        escape(request.method(), false, ' ');
        out.append(' ');
        escape(request.target(), false, ' ');
        out.append(' ');
        out.append(request.version().toString());
        out.append("\" ");
        out.appendDecimal(status());
        out.append(' ');
        out.appendDecimal(outcome.completion().bodyBytes());
        if (combined) {
            out.append(" \"");
            escape(request.header("Referer").orElse("-"), false, ' ');
            out.append("\" \"");
            escape(request.header("User-Agent").orElse("-"), false, ' ');
            out.append('"');
        }
        out.append(' ');
        out.append(request.id());
    }

    private void json() {
        out.append(stamp().iso);
        thousandths(arrived);
        out.append("Z\"");
        member("id", request.id());
        member("client", client());
        member("user", user());
        member("method", request.method());
        member("host", request.authority().orElse(null));
        member("target", request.target());
        member("route", outcome.request().route().orElse(null));
        member("protocol", request.version().toString());
        out.append(",\"status\":");
        out.appendDecimal(status());
        out.append(",\"bytes\":");
        out.appendDecimal(outcome.completion().bodyBytes());
        long micros = outcome.duration().toNanos() / 1000;
        out.append(",\"millis\":");
        out.appendDecimal(micros / 1000);
        thousandths(micros);
        member("referer", request.header("Referer").orElse(null));
        member("userAgent", request.header("User-Agent").orElse(null));
        out.append('}');
    }

    private void thousandths(long number) {
        out.append('.');
        for (int place = 100; place > 0; place /= 10) {
            out.append('0' + (int) (number / place % 10));
        }
    }

    private void member(String name, @Nullable String value) {
        if (value != null) {
            out.append(",\"");
            out.append(name);
            out.append("\":\"");
            escape(value, true, ' ');
            out.append('"');
        }
    }

    /** Keeps printable ASCII from {@code lowest} on, but for the quote and the backslash. */
    private void escape(String text, boolean json, char lowest) {
        int plain = 0;
        while (plain < text.length() && isPlain(text.charAt(plain), lowest)) {
            plain++;
        }
        out.append(text.substring(0, plain));
        for (int i = plain; i < text.length(); i++) {
            char c = text.charAt(i);
            if (isPlain(c, lowest)) {
                out.append(c);
            } else {
                out.append(
                        json
                                ? "\\u" + HexFormat.of().toHexDigits(c)
                                : "\\x" + HexFormat.of().toHexDigits((byte) c));
            }
        }
    }

    private static boolean isPlain(char c, char lowest) {
        return c >= lowest && c < 0x7f && c != '"' && c != '\\';
    }

    private String client() {
        return request.remoteAddress().orElse(null) instanceof InetSocketAddress inet
                ? inet.getAddress().getHostAddress()
                : "-";
    }

    private @Nullable String user() {
        return Auth.principal(outcome.request()).map(Principal::getName).orElse(null);
    }

    private int status() {
        return outcome.completion().status().map(Status::code).orElse(CLIENT_LEFT);
    }

    private Stamp stamp() {
        Stamp stamp = latest;
        long second = arrived / 1000;
        if (stamp.second != second) {
            String iso = Instant.ofEpochSecond(second).toString();
            String month = HttpDate.month(Integer.parseInt(iso, 5, 7, 10));
            stamp = new Stamp(
                    second,
                    " [" + iso.substring(8, 10) + "/" + month + "/" + iso.substring(0, 4) + ":" + iso.substring(11, 19)
                            + " +0000] \"",
                    "{\"time\":\"" + iso.substring(0, 19));
            latest = stamp;
        }
        return stamp;
    }
}
