package dev.treadle.http;

/** A version of HTTP. */
public enum Version {
    HTTP_1_0("HTTP/1.0"),
    HTTP_1_1("HTTP/1.1");

    private final String text;

    Version(String text) {
        this.text = text;
    }

    /** The version as a request line writes it. */
    @Override
    public String toString() {
        return text;
    }
}
