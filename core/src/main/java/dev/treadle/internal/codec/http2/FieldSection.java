package dev.treadle.internal.codec.http2;

import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.codec.http2.Field.Kind;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The decoded fields of one head or one set of trailers (RFC 9113 §8.3). A reader reuses it, so it is valid only during
 * the call that it is passed to.
 */
@SuppressWarnings("EnumOrdinal")
public final class FieldSection implements Consumer<Field> {
    private static final byte[] HOST = {'h', 'o', 's', 't', ':', ' '};

    private final HeadLimits limits;
    private final @Nullable Field[] pseudo = new Field[Kind.STATUS.ordinal() + 1];
    private Field[] fields = new Field[8];
    private int count;
    private int known;
    private int pseudoCount;
    private long bytes;

    /** Crumbs are joined into one field, and count as one. */
    private int cookies;

    private @Nullable String malformation;
    private @Nullable String excess;

    FieldSection(HeadLimits limits) {
        this.limits = limits;
    }

    /** Also lets go of fields that the table does not hold, so that an idle connection keeps none. */
    void clear() {
        Arrays.fill(pseudo, null);
        if (fields.length > 32) {
            fields = new Field[8];
        } else {
            Arrays.fill(fields, 0, count, null);
        }
        count = 0;
        known = 0;
        pseudoCount = 0;
        bytes = 0;
        cookies = 0;
        malformation = null;
        excess = null;
    }

    /** After a problem the rest is dropped, but still decoded, since the table has to follow every block. */
    @Override
    public void accept(Field field) {
        if (malformation != null || excess != null) {
            return;
        }
        bytes += field.line.length + 2; // As HTTP/1.1 would have it, so that one limit means the same in both.
        if (bytes > limits.maxHeadBytes()) {
            excess = "exceeds " + limits.maxHeadBytes() + " bytes (maxHeadBytes): at least " + bytes;
        } else if (field.kind == Kind.ORDINARY || field.kind == Kind.COOKIE) {
            add(field);
        } else if (!field.kind.isPseudo()) {
            malformation = "field " + Log.quote(field.name())
                    + (field.kind == Kind.INVALID ? " has an invalid name or value" : " is not allowed in HTTP/2");
        } else if (count > 0 || pseudo[field.kind.ordinal()] != null) {
            malformation = field.name() + (count > 0 ? " follows an ordinary field" : " is repeated");
        } else {
            pseudo[field.kind.ordinal()] = field;
            pseudoCount++;
        }
    }

    private void add(Field field) {
        if (count == fields.length) {
            fields = Arrays.copyOf(fields, 2 * count);
        }
        fields[count++] = field;
        known |= field.known;
        cookies += field.kind == Kind.COOKIE ? 1 : 0;
        if (joinedCount() > limits.maxHeaderCount()) {
            excess = "exceeds " + limits.maxHeaderCount() + " fields (maxHeaderCount): at least " + joinedCount();
        }
    }

    private int joinedCount() {
        return count - Math.max(0, cookies - 1);
    }

    void reject(String reason) {
        malformation = reason;
    }

    /** What makes the message malformed (RFC 9113 §8.1.1), as far as single fields can tell. */
    public @Nullable String malformation() {
        return malformation;
    }

    /** Which limit it is over, as the predicate of a sentence. */
    public @Nullable String excess() {
        return excess;
    }

    public int pseudoCount() {
        return pseudoCount;
    }

    public @Nullable String method() {
        return value(Kind.METHOD);
    }

    public @Nullable String scheme() {
        return value(Kind.SCHEME);
    }

    public @Nullable String authority() {
        return value(Kind.AUTHORITY);
    }

    public @Nullable String path() {
        return value(Kind.PATH);
    }

    public @Nullable String protocol() {
        return value(Kind.PROTOCOL);
    }

    public @Nullable String status() {
        return value(Kind.STATUS);
    }

    private @Nullable String value(Kind kind) {
        Field field = pseudo[kind.ordinal()];
        return field == null ? null : field.value();
    }

    /** The fields as HTTP/1.1 has them: the authority as Host if there is none, and cookies joined (§8.2.3). */
    public HeaderBlock headers() {
        Field authority = (known & KnownHeader.HOST.bit()) == 0 ? pseudo[Kind.AUTHORITY.ordinal()] : null;
        int size = joinedCount() + (authority == null ? 0 : 1);
        int length = authority == null ? 0 : HOST.length + authority.valueLength();
        for (int i = 0; i < count; i++) {
            length += fields[i].line.length;
        }
        byte[] text = new byte[length];
        int[] index = new int[size * HeaderBlock.STRIDE];
        int at = 0;
        int entry = 0;
        if (authority != null) {
            System.arraycopy(HOST, 0, text, 0, HOST.length);
            at = appendValue(authority, text, HOST.length);
            record(index, entry++, 0, HOST.length - Field.SEPARATOR_BYTES, at);
        }
        boolean joined = false;
        for (int i = 0; i < count; i++) {
            Field field = fields[i];
            if (field.kind != Kind.COOKIE || !joined) {
                int start = at;
                System.arraycopy(field.line, 0, text, at, field.line.length);
                at += field.line.length;
                if (field.kind == Kind.COOKIE) {
                    at = appendCrumbs(i + 1, text, at);
                    joined = true;
                }
                record(index, entry++, start, field.nameLength, at);
            }
        }
        return new HeaderBlock(text, index, size, authority == null ? known : known | KnownHeader.HOST.bit());
    }

    private int appendCrumbs(int first, byte[] text, int start) {
        int at = start;
        for (int i = first; i < count; i++) {
            if (fields[i].kind == Kind.COOKIE && fields[i].valueLength() > 0) {
                text[at] = ';';
                text[at + 1] = ' ';
                at = appendValue(fields[i], text, at + 2);
            }
        }
        return at;
    }

    private static int appendValue(Field field, byte[] text, int at) {
        System.arraycopy(field.line, field.valueStart(), text, at, field.valueLength());
        return at + field.valueLength();
    }

    private static void record(int[] index, int entry, int start, int nameLength, int end) {
        int at = entry * HeaderBlock.STRIDE;
        index[at] = start;
        index[at + 1] = start + nameLength;
        index[at + 2] = start + nameLength + Field.SEPARATOR_BYTES;
        index[at + 3] = end;
    }
}
