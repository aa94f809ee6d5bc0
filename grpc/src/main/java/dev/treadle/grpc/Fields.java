package dev.treadle.grpc;

import dev.treadle.http.Headers;
import io.grpc.Compressor;
import io.grpc.CompressorRegistry;
import io.grpc.Decompressor;
import io.grpc.DecompressorRegistry;
import io.grpc.InternalMetadata;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The headers of gRPC's protocol, and metadata as headers. */
final class Fields {
    static final String CONTENT_TYPE = "application/grpc";
    static final String ENCODING = "grpc-encoding";
    static final String ACCEPT_ENCODING = "grpc-accept-encoding";

    /** What every head says, in either direction. */
    static final Headers HEAD = Headers.of("content-type", CONTENT_TYPE, ACCEPT_ENCODING, "gzip");

    private static final System.Logger LOG = System.getLogger("dev.treadle.grpc");
    private static final Base64.Encoder BASE64 = Base64.getEncoder().withoutPadding();

    /** The transport writes these, and metadata that is passed on from another call may have them. */
    private static final Set<String> RESERVED = Set.of(
            "accept-encoding",
            "connection",
            "content-length",
            "content-type",
            "date",
            "host",
            "te",
            "transfer-encoding",
            "upgrade",
            ENCODING,
            ACCEPT_ENCODING,
            Timeouts.HEADER,
            Statuses.CODE,
            Statuses.MESSAGE);

    /** These are the transport's business, or are handed over in another way. */
    private static final Set<String> HIDDEN = Set.of("content-length", "host", "te", Statuses.CODE, Statuses.MESSAGE);

    private Fields() {}

    /** Not {@code application/grpc-web}, which is another protocol. */
    static boolean isGrpc(Headers headers) {
        String type = headers.first("content-type").orElse("");
        int end = CONTENT_TYPE.length();
        return (type.startsWith(CONTENT_TYPE) || type.regionMatches(true, 0, CONTENT_TYPE, 0, end))
                && (type.length() == end || "+; ".indexOf(type.charAt(end)) >= 0);
    }

    /** Null if messages are not compressed. {@code unknown} is the status for an encoding that is not supported. */
    static @Nullable Decompressor decompressor(Headers headers, Status unknown) throws StatusException {
        String name = headers.first(ENCODING).orElse("identity");
        if (name.equals("identity")) {
            return null;
        }
        Decompressor decompressor = DecompressorRegistry.getDefaultInstance().lookupDecompressor(name);
        if (decompressor == null) {
            throw unknown.withDescription("that " + ENCODING + " is not supported; gzip is")
                    .asException();
        }
        return decompressor;
    }

    /** Null for identity, and for a name that is not known. */
    static @Nullable Compressor compressor(String name) {
        return name.equals("identity")
                ? null
                : CompressorRegistry.getDefaultInstance().lookupCompressor(name);
    }

    static Headers replyHead(Metadata metadata, @Nullable Compressor compressor) {
        return compressor == null && InternalMetadata.headerCount(metadata) == 0
                ? HEAD
                : head(metadata, compressor).build();
    }

    static Headers.Builder head(Metadata metadata, @Nullable Compressor compressor) {
        Headers.Builder head = Headers.builder().addAll(HEAD);
        if (compressor != null) {
            head.add(ENCODING, compressor.getMessageEncoding());
        }
        return head.addAll(headers(metadata));
    }

    /** A text value that a header cannot hold is left out, as grpc-java leaves it out. */
    static Headers headers(Metadata metadata) {
        if (InternalMetadata.headerCount(metadata) == 0) {
            return Headers.EMPTY;
        }
        Headers.Builder headers = Headers.builder();
        byte[][] pairs = InternalMetadata.serialize(metadata);
        for (int i = 0; i < pairs.length; i += 2) {
            String name = new String(pairs[i], StandardCharsets.ISO_8859_1);
            try {
                if (!RESERVED.contains(name)) {
                    byte[] value =
                            name.endsWith(Metadata.BINARY_HEADER_SUFFIX) ? BASE64.encode(pairs[i + 1]) : pairs[i + 1];
                    headers.add(name, new String(value, StandardCharsets.ISO_8859_1));
                }
            } catch (IllegalArgumentException e) {
                LOG.log(Level.WARNING, "metadata is left out: " + e.getMessage());
            }
        }
        return headers.build();
    }

    static Metadata metadata(Headers headers) throws StatusException {
        List<byte[]> pairs = new ArrayList<>(2 * headers.size());
        try {
            headers.forEach((name, value) -> add(pairs, name.toLowerCase(Locale.ROOT), value));
        } catch (IllegalArgumentException _) {
            throw Status.INTERNAL
                    .withDescription("binary metadata is not base64")
                    .asException();
        }
        return InternalMetadata.newMetadata(pairs.toArray(new byte[pairs.size()][]));
    }

    private static void add(List<byte[]> pairs, String name, String value) {
        if (name.endsWith(Metadata.BINARY_HEADER_SUFFIX)) {
            byte[] key = name.getBytes(StandardCharsets.ISO_8859_1);
            for (String part : value.split(",", -1)) {
                Collections.addAll(pairs, key, Base64.getDecoder().decode(part.strip()));
            }
        } else if (!HIDDEN.contains(name)) {
            pairs.add(name.getBytes(StandardCharsets.ISO_8859_1));
            pairs.add(value.getBytes(StandardCharsets.ISO_8859_1));
        }
    }
}
