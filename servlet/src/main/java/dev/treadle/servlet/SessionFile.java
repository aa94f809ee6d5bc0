package dev.treadle.servlet;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpSessionActivationListener;
import jakarta.servlet.http.HttpSessionEvent;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * Sessions between a stop and the next start. The file has a format version and a count, then for each session its id, two
 * times, its timeout and its attributes. Each attribute is serialized alone, so one whose class has changed costs no other session.
 */
final class SessionFile {
    private static final int VERSION = 1;

    private SessionFile() {}

    static void write(Path file, List<Session> sessions) throws IOException {
        Path folder = Files.createDirectories(Objects.requireNonNull(file.getParent()));
        Path draft = Files.createTempFile(folder, "sessions", ".tmp"); // Only this user can read it.
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
            List<Session> live =
                    sessions.stream().filter(session -> !session.expireIfIdle()).toList();
            out.writeInt(VERSION);
            out.writeInt(live.size());
            for (Session session : live) {
                write(session, out);
            }
        } catch (IOException | RuntimeException e) {
            Files.deleteIfExists(draft);
            throw e;
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static void write(Session session, DataOutputStream out) throws IOException {
        tell(session, HttpSessionActivationListener::sessionWillPassivate);
        Map<String, byte[]> attributes = new HashMap<>();
        session.values.forEach((name, value) -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream objects = new ObjectOutputStream(bytes)) {
                objects.writeObject(value);
                objects.flush();
                attributes.put(name, bytes.toByteArray());
            } catch (IOException | RuntimeException e) {
                ServletContainer.LOG.log(Level.WARNING, "session attribute " + name + " is not saved: " + e);
            }
        });
        out.writeUTF(session.getId());
        out.writeLong(session.getCreationTime());
        out.writeLong(session.getLastAccessedTime());
        out.writeInt(session.getMaxInactiveInterval());
        out.writeInt(attributes.size());
        for (Map.Entry<String, byte[]> attribute : attributes.entrySet()) {
            out.writeUTF(attribute.getKey());
            out.writeInt(attribute.getValue().length);
            out.write(attribute.getValue());
        }
    }

    /** Reads and removes the file. After a crash, it would bring back sessions that have been logged out of since. */
    static List<Session> take(Path file, Sessions owner) throws ServletException {
        List<Session> sessions = new ArrayList<>();
        if (!Files.exists(file)) {
            return sessions;
        }
        try {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
                int version = in.readInt();
                if (version != VERSION) {
                    throw new IOException("its format is " + version + ", not " + VERSION);
                }
                for (int count = in.readInt(); count > 0; count--) {
                    read(in, owner).ifPresent(sessions::add);
                }
            }
            Files.delete(file);
            return sessions;
        } catch (IOException | IllegalArgumentException e) {
            throw new ServletException(
                    "cannot restore the sessions in " + file + "; remove it to start without them", e);
        }
    }

    private static Optional<Session> read(DataInputStream in, Sessions owner) throws IOException {
        Session session = new Session(owner, in.readUTF(), in.readLong(), in.readLong(), in.readInt());
        boolean whole = true;
        for (int count = in.readInt(); count > 0; count--) {
            String name = in.readUTF();
            int length = in.readInt();
            byte[] bytes = in.readNBytes(length);
            if (bytes.length < length) {
                throw new EOFException("it is cut short");
            }
            try {
                session.values.put(name, deserialize(bytes, owner.application.getClassLoader()));
            } catch (IOException | ClassNotFoundException | RuntimeException | LinkageError e) {
                ServletContainer.LOG.log(
                        Level.WARNING, "a session is not restored, because of its attribute " + name + ": " + e);
                whole = false;
            }
        }
        if (whole) {
            session.claim();
            tell(session, HttpSessionActivationListener::sessionDidActivate);
        }
        return whole ? Optional.of(session) : Optional.empty();
    }

    private static Object deserialize(byte[] bytes, ClassLoader loader) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes)) {
            @Override
            protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
                try {
                    return Class.forName(type.getName(), false, loader);
                } catch (ClassNotFoundException _) {
                    return super.resolveClass(type); // It knows the primitives.
                }
            }
        }) {
            return in.readObject();
        }
    }

    private static void tell(Session session, BiConsumer<HttpSessionActivationListener, HttpSessionEvent> event) {
        List<HttpSessionActivationListener> listeners = session.values.values().stream()
                .filter(HttpSessionActivationListener.class::isInstance)
                .map(HttpSessionActivationListener.class::cast)
                .toList();
        Listeners.tell(listeners, listener -> event.accept(listener, new HttpSessionEvent(session)));
    }
}
