package dev.treadle.web;

import dev.treadle.http.BodyException;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Settings;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Objects;

/**
 * The bounds on reading a form. Past any of them the reply is a 413 that names it.
 *
 * @param maxFormBytes a URL-encoded form, or all that a multipart one keeps in memory: its text fields and the heads of its parts
 * @param maxFields the number of fields, or of parts
 * @param maxParts the number of parts, where that is to be less
 * @param spillBytes a file larger than this goes to disk
 * @param maxFileBytes one file
 * @param maxUploadBytes all the files of one form together
 * @param tempFolder where they go
 */
public record FormLimits(
        int maxFormBytes,
        int maxFields,
        int maxParts,
        int spillBytes,
        long maxFileBytes,
        long maxUploadBytes,
        Path tempFolder) {
    /** 16 MiB, 10,000, 256 KiB, no bound of their own on parts or on one file, 1 GiB and the JVM's temporary folder. */
    public static final FormLimits DEFAULTS = new FormLimits(
            16 << 20,
            10_000,
            Integer.MAX_VALUE,
            256 << 10,
            Long.MAX_VALUE,
            1L << 30,
            Path.of(System.getProperty("java.io.tmpdir")));

    public FormLimits {
        Settings.between("maxFormBytes", maxFormBytes, 1, 1 << 30);
        Settings.atLeast("maxFields", maxFields, 1);
        Settings.atLeast("maxParts", maxParts, 0);
        Settings.between("spillBytes", spillBytes, 0, 1 << 30);
        Settings.between("maxFileBytes", maxFileBytes, 0, Long.MAX_VALUE);
        Settings.between("maxUploadBytes", maxUploadBytes, 0, Long.MAX_VALUE);
        Objects.requireNonNull(tempFolder);
    }

    public FormLimits withMaxFormBytes(int bytes) {
        return new FormLimits(bytes, maxFields, maxParts, spillBytes, maxFileBytes, maxUploadBytes, tempFolder);
    }

    public FormLimits withMaxFields(int count) {
        return new FormLimits(maxFormBytes, count, maxParts, spillBytes, maxFileBytes, maxUploadBytes, tempFolder);
    }

    public FormLimits withMaxParts(int count) {
        return new FormLimits(maxFormBytes, maxFields, count, spillBytes, maxFileBytes, maxUploadBytes, tempFolder);
    }

    public FormLimits withSpillBytes(int bytes) {
        return new FormLimits(maxFormBytes, maxFields, maxParts, bytes, maxFileBytes, maxUploadBytes, tempFolder);
    }

    public FormLimits withMaxFileBytes(long bytes) {
        return new FormLimits(maxFormBytes, maxFields, maxParts, spillBytes, bytes, maxUploadBytes, tempFolder);
    }

    public FormLimits withMaxUploadBytes(long bytes) {
        return new FormLimits(maxFormBytes, maxFields, maxParts, spillBytes, maxFileBytes, bytes, tempFolder);
    }

    public FormLimits withTempFolder(Path folder) {
        return new FormLimits(maxFormBytes, maxFields, maxParts, spillBytes, maxFileBytes, maxUploadBytes, folder);
    }

    void checkSize(long bytes) throws BodyException {
        if (bytes > maxFormBytes) {
            throw exceeded(maxFormBytes + " bytes (maxFormBytes): at least " + bytes);
        }
    }

    void checkCount(long fields) throws BodyException {
        if (fields > maxFields) {
            throw exceeded(maxFields + " fields (maxFields): at least " + fields);
        }
    }

    void checkParts(long parts) throws BodyException {
        checkCount(parts);
        if (parts > maxParts) {
            throw exceeded(maxParts + " parts (maxParts): at least " + parts);
        }
    }

    void checkFile(long bytes) throws BodyException {
        if (bytes > maxFileBytes) {
            throw exceeded(maxFileBytes + " bytes in one file (maxFileBytes): at least " + bytes);
        }
    }

    void checkUploads(long bytes) throws BodyException {
        if (bytes > maxUploadBytes) {
            throw exceeded(maxUploadBytes + " bytes of files (maxUploadBytes): at least " + bytes);
        }
    }

    private static BodyException exceeded(String limit) {
        Form.LOG.repeated(Level.WARNING, "form", "refused a request with 413: its form exceeds " + limit, null);
        return new BodyException(Status.CONTENT_TOO_LARGE, "the form exceeds " + limit);
    }
}
