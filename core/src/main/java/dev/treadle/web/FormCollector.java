package dev.treadle.web;

import dev.treadle.http.BodyException;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads all the parts of a form: text into memory, and files there or onto disk. */
final class FormCollector {
    /** However small its files are, a form keeps no more than this many times {@code spillBytes} of them in memory. */
    private static final int FILES_IN_MEMORY = 4;

    /** Memory is reserved in steps of at least this size. */
    private static final int STEP_BYTES = 16 * 1024;

    private static final int WRITE_BYTES = 256 * 1024;

    /** About what the objects of a part take. */
    private static final int PART_BYTES = 512;

    private final Request request;
    private final FormLimits limits;
    private final boolean verbatim;
    private final Map<String, List<String>> fields = new LinkedHashMap<>();
    private final List<Upload> uploads = new ArrayList<>();
    private byte[] buffer = new byte[8 * 1024];
    private long formBytes;
    private long uploadBytes;
    private long fileBytes;
    private long filesInMemory;
    private long held;
    private long reserved = Form.FREE_BYTES;

    /** {@code verbatim} keeps every part as an upload. */
    FormCollector(Request request, FormLimits limits, boolean verbatim) {
        this.verbatim = verbatim;
        this.request = request;
        this.limits = limits;
    }

    Form collect() throws IOException {
        limits.checkUploads(
                request.body().length().orElse(0) - limits.maxFormBytes() - Multipart.maxFramingBytes(limits));
        Multipart parts = Multipart.read(request, limits);
        try {
            for (Multipart.Part part; (part = parts.next()) != null; ) {
                countText(sizeOf(part.head().headers()));
                hold(PART_BYTES);
                if (part.head().fileName().isPresent()) {
                    addFile(part);
                } else {
                    addField(part);
                }
            }
        } catch (Throwable e) {
            uploads.forEach(Upload::discard);
            throw e;
        }
        Form form = new Form(fields.keySet(), name -> List.copyOf(fields.getOrDefault(name, List.of())), uploads);
        request.onComplete(form::close);
        return form;
    }

    private static int sizeOf(Headers headers) {
        HeaderBlock block = headers.block();
        int size = 0;
        for (int field = 0; field < block.size(); field++) {
            size += block.name(field).length() + block.value(field).length() + ": \r\n".length();
        }
        return size;
    }

    private void addField(Multipart.Part part) throws IOException {
        ByteBuilder bytes = new ByteBuilder(0);
        for (int count; (count = part.content().read(buffer)) >= 0; ) {
            countText(count);
            bytes.append(buffer, 0, count);
        }
        if (verbatim) {
            uploads.add(Upload.inMemory(part.head(), Arrays.copyOf(bytes.array(), bytes.length())));
            return;
        }
        Charset charset = charsetOf(part.head());
        try {
            String text = charset.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.array(), 0, bytes.length()))
                    .toString();
            fields.computeIfAbsent(part.head().name(), _ -> new ArrayList<>(1)).add(text);
        } catch (CharacterCodingException _) {
            throw new BodyException(
                    Status.BAD_REQUEST, "form field " + Log.quote(part.head().name()) + " is not " + charset);
        }
    }

    /** RFC 7578 §4.6: an earlier field named {@code _charset_} speaks for the parts that name none. */
    private Charset charsetOf(PartHead head) {
        List<String> usual = fields.get("_charset_");
        return MediaType.charset(head.mediaType()
                .map(type -> type.parameters().get("charset"))
                .orElse(usual == null ? null : usual.getFirst()));
    }

    private void addFile(Multipart.Part part) throws IOException {
        fileBytes = 0;
        long room = Math.min(limits.spillBytes(), (long) FILES_IN_MEMORY * limits.spillBytes() - filesInMemory);
        int length = readFile(part, 0);
        while (length == buffer.length && length <= room) {
            grow(Math.toIntExact(
                    2L * length < room ? 2L * length : room + 1)); // A byte more shows that it cannot stay.
            length += readFile(part, length);
        }
        if (length > room) {
            spill(part, length);
        } else if (verbatim
                || length > 0
                || !part.head().fileName().orElseThrow().isEmpty()) {
            hold(length);
            filesInMemory += length;
            uploads.add(Upload.inMemory(part.head(), Arrays.copyOf(buffer, length)));
        }
    }

    /** The buffer has the file's first bytes. */
    private void spill(Multipart.Part part, int length) throws IOException {
        if (buffer.length < WRITE_BYTES) {
            grow(WRITE_BYTES);
        }
        Upload upload = Upload.onDisk(part.head(), limits.tempFolder());
        uploads.add(upload);
        try (OutputStream out = upload.openForWriting()) {
            for (int count = length; count > 0; count = readFile(part, 0)) {
                out.write(buffer, 0, count);
            }
        }
    }

    private void grow(int size) {
        hold(size - buffer.length);
        buffer = Arrays.copyOf(buffer, size);
    }

    /** Fills the rest of the buffer, unless the file ends. */
    private int readFile(Multipart.Part part, int offset) throws IOException {
        int count = part.content().readNBytes(buffer, offset, buffer.length - offset);
        uploadBytes += count;
        fileBytes += count;
        limits.checkFile(fileBytes);
        limits.checkUploads(uploadBytes);
        return count;
    }

    private void countText(int bytes) throws BodyException {
        formBytes += bytes;
        limits.checkSize(formBytes);
        hold(bytes);
    }

    private void hold(int bytes) {
        held += bytes;
        if (held > reserved) {
            long more = Math.max(held - reserved, Math.max(STEP_BYTES, reserved / 4));
            request.reserve(more);
            reserved += more;
        }
    }
}
