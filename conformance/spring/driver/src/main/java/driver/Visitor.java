package driver;

import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Plays one case against one server, keeping its cookies, and writes down all that it gets. */
final class Visitor {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    interface Reading {
        void read(Wire wire, Reply reply) throws Exception;
    }

    private final String subject;
    private final Target target;
    private final Transcript transcript;
    private final Masks masks = new Masks();
    private final Map<String, String> cookies = new LinkedHashMap<>();

    Visitor(String subject, Target target, Transcript transcript) {
        this.subject = subject;
        this.target = target;
        this.transcript = transcript;
    }

    /** A visitor to the management port. */
    Visitor manager() {
        return new Visitor(
                subject, new Target(target.managementPort(), target.managementPort(), "/actuator/health"), transcript);
    }

    /** Sends a request whose reply should have this status, and lines that hold these texts. */
    Reply expect(int status, Request request, String... texts) {
        return play(status, request, texts, (title, wire, reply) -> {
            if (!request.isHead()) wire.finish(reply);
            transcript.add(title, reply, masks);
            transcript.add(title, "connection " + fate(wire));
        });
    }

    /** Compares only as much of the body as the case reads. */
    void stream(Request request, Reading reading) {
        play(200, request, new String[0], (title, wire, reply) -> {
            reading.read(wire, reply);
            transcript.add(title, reply, masks);
        });
    }

    /** Compares only the status and a part of the body, for a body that is about the server itself. */
    void excerpt(Request request, String regex, String expected) {
        play(200, request, new String[] {expected}, (title, wire, reply) -> {
            wire.finish(reply);
            transcript.add(title, "status " + reply.status);
            transcript.add(title, "body " + reply.find(regex));
        });
    }

    void socket(Request request, WebSocket.Talk talk, String... texts) {
        play(101, WebSocket.handshake(request), texts, (title, wire, reply) -> {
            transcript.add(title, reply, masks);
            if (reply.status == 101) talk.run(new WebSocket(wire, frame -> transcript.add(title, masks.apply(frame))));
        });
    }

    String forgetCookie(String name) {
        return cookies.remove(name);
    }

    private interface Rest {
        void read(String title, Wire wire, Reply reply) throws Exception;
    }

    private Reply play(int status, Request request, String[] texts, Rest rest) {
        String title = transcript.open(subject + ": " + masks.apply(request.title()));
        if (!cookies.isEmpty()) {
            request.quietly(
                    "Cookie", cookies.entrySet().stream().map(Object::toString).collect(Collectors.joining("; ")));
        }
        var reply = new Reply();
        try (var wire = new Wire(target.port(), PATIENCE)) {
            reply = wire.begin(request);
            keepSessionCookie(reply);
            rest.read(title, wire, reply);
        } catch (Exception e) {
            transcript.add(title, "failed with " + e);
            transcript.surprises.put(title, e.toString());
        }
        for (String text : texts) {
            if (transcript.entries.get(title).stream().noneMatch(line -> line.contains(text)))
                transcript.surprises.put(title, "expected " + text);
        }
        if (reply.status != status) transcript.surprises.put(title, "expected status " + status);
        return reply;
    }

    private void keepSessionCookie(Reply reply) {
        for (String line : reply.headers.getOrDefault("set-cookie", List.of())) {
            String[] pair = line.split(";")[0].split("=", 2);
            if (pair[0].contains("SESSION")) cookies.put(pair[0], pair[1]);
        }
    }

    /** A further request shows whether the connection was kept, and whether the reply left stray bytes on it. */
    private String fate(Wire wire) throws IOException {
        try {
            int status = wire.exchange(Request.get(target.ping())).status;
            return status / 100 == 2 ? "kept" : "answers " + status;
        } catch (EOFException | SocketException _) {
            return "closed";
        }
    }
}
