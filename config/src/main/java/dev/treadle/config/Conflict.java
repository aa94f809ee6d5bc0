package dev.treadle.config;

/** Values that are each well formed cannot be used together. {@link Assignments} adds their keys and where they came from. */
final class Conflict extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** A regular expression for the names of the settings that take part. */
    final String settings;

    Conflict(String settings, String problem) {
        super(problem);
        this.settings = settings;
    }
}
