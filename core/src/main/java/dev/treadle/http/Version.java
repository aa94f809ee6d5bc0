package dev.treadle.http;

/** A version of HTTP. */
public enum Version {
    HTTP_1_0("HTTP/1.0"),
    HTTP_1_1("HTTP/1.1"),
    HTTP_2("HTTP/2");

    private final String text;

    Version(String text) {
        this.text = text;
    }

    /** The version as it is usually written. */
    @Override
    public String toString() {
        return text;
    }
}
