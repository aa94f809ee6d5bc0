package driver;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A request, sent exactly as it is given. Text outside the body is one byte a character. */
final class Request {
    private final String method;
    private final String target;
    private final Map<String, String> defaults = new LinkedHashMap<>(Map.of("Host", "shop.test"));
    private final List<String> headers = new ArrayList<>();
    private final StringBuilder remarks = new StringBuilder();
    private String version = "HTTP/1.1";
    private byte[] body = {};

    private Request(String method, String target) {
        this.method = method;
        this.target = target;
    }

    static Request of(String method, String target) {
        return new Request(method, target);
    }

    static Request get(String target) {
        return of("GET", target);
    }

    static Request post(String target) {
        return of("POST", target);
    }

    /** Adds a header that shows in the request's title. */
    Request with(String line) {
        defaults.remove(line.split(":")[0]);
        headers.add(line);
        return remark(line);
    }

    /** Adds a header that says nothing about the case. */
    Request quietly(String name, Object value) {
        defaults.put(name, value.toString());
        return this;
    }

    Request remark(String text) {
        remarks.append(", ").append(text);
        return this;
    }

    Request http10() {
        version = "HTTP/1.0";
        return remark(version);
    }

    Request body(String type, byte[] bytes) {
        body = bytes;
        return quietly("Content-Type", type).quietly("Content-Length", bytes.length);
    }

    Request body(String type, String text) {
        return body(type, text.getBytes(StandardCharsets.UTF_8)).remark(text);
    }

    Request form(String text) {
        return body("application/x-www-form-urlencoded", text);
    }

    Request json(String text) {
        return body("application/json", text);
    }

    Request multipart(String remark, String... parts) {
        String text = Stream.of(parts).map(part -> "--edge\r\n" + part + "\r\n").collect(Collectors.joining());
        return body("multipart/form-data; boundary=edge", (text + "--edge--\r\n").getBytes(StandardCharsets.UTF_8))
                .remark(remark);
    }

    static String field(String name, String value) {
        return "Content-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value;
    }

    static String file(String filename, int size) {
        return "Content-Disposition: form-data; name=\"file\"; filename=\"" + filename
                + "\"\r\nContent-Type: image/png\r\n\r\n" + "x".repeat(size);
    }

    /** Sends the body so far as one chunk, followed by these trailers. */
    Request chunked(String trailers) {
        String text = new String(body, StandardCharsets.ISO_8859_1);
        body = "%x\r\n%s\r\n0\r\n%s\r\n".formatted(body.length, text, trailers).getBytes(StandardCharsets.ISO_8859_1);
        defaults.remove("Content-Length");
        return with("Transfer-Encoding: chunked");
    }

    boolean isHead() {
        return method.equals("HEAD");
    }

    String title() {
        return method + " " + target + remarks;
    }

    byte[] bytes() {
        var head = new StringBuilder(method + " " + target + " " + version + "\r\n");
        defaults.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
        headers.forEach(line -> head.append(line + "\r\n"));
        var out = new ByteArrayOutputStream();
        out.writeBytes((head + "\r\n").getBytes(StandardCharsets.ISO_8859_1));
        out.writeBytes(body);
        return out.toByteArray();
    }
}
