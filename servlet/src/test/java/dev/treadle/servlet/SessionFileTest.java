package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.server.Server;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpSessionActivationListener;
import jakarta.servlet.http.HttpSessionEvent;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SessionFileTest extends ContainerFixture {
    @TempDir
    Path folder;

    private static final class Sleeper implements Serializable, HttpSessionActivationListener {
        private static final long serialVersionUID = 1L;

        private String state = "";

        @Override
        public void sessionWillPassivate(HttpSessionEvent event) {
            state += "slept";
        }

        @Override
        public void sessionDidActivate(HttpSessionEvent event) {
            state += ",woke";
        }

        @Override
        public String toString() {
            return state;
        }
    }

    private static final class Unreadable implements Serializable {
        private static final long serialVersionUID = 1L;

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            throw new IllegalStateException("its class has changed");
        }
    }

    private Path file() {
        return folder.resolve("state/sessions");
    }

    /** Runs a container for the length of some requests. */
    private List<String> run(Probe probe, String... cookies) throws Exception {
        List<String> texts = new ArrayList<>();
        try (ServletContainer container = ServletContainer.builder()
                        .sessionFile(file())
                        .servlet("/", servlet((request, response) -> write(response, probe.see(request))))
                        .start();
                Server server = Server.builder()
                        .port(0)
                        .stopOnExit(false)
                        .handler(container)
                        .start();
                RawClient client = new RawClient(server.port())) {
            assertThat(file()).doesNotExist();
            for (String id : cookies) {
                texts.add(client.request("GET /", "Cookie: JSESSIONID=" + id)
                        .answer()
                        .text());
            }
        }
        return texts;
    }

    @Test
    void sessionsOutlastARestartButForWhatCannotBeSavedOrRead() throws Exception {
        List<String> ids = run(
                request -> {
                    Object value = "bad".equals(request.getRequestedSessionId()) ? new Unreadable() : new Sleeper();
                    HttpSession session = request.getSession();
                    session.setMaxInactiveInterval(99);
                    session.setAttribute("kept", value);
                    session.setAttribute("lost", new Object());
                    return session.getId();
                },
                "good",
                "bad");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file())))
                .isEqualTo("rw-------");

        List<String> seen = run(
                request -> {
                    HttpSession session = request.getSession(false);
                    return session == null
                            ? null
                            : words(
                                    session.getAttribute("kept"),
                                    session.getAttribute("lost"),
                                    session.getMaxInactiveInterval(),
                                    session.isNew());
                },
                ids.get(0),
                ids.get(1));

        assertThat(seen).containsExactly("slept,woke null 99 false", "null");
    }

    @Test
    void aDamagedFileFailsTheStartAndIsKept() throws Exception {
        run(
                request -> {
                    request.getSession().setAttribute("a", "b");
                    return "";
                },
                "none");
        byte[] whole = Files.readAllBytes(file());

        for (byte[] damaged : List.of(Arrays.copyOf(whole, whole.length - 1), new byte[0], new byte[] {0, 0, 0, 2})) {
            Files.write(file(), damaged);
            assertThatThrownBy(() -> run(_ -> ""))
                    .isInstanceOf(ServletException.class)
                    .hasMessageContaining(file() + "; remove it");
            assertThat(file()).hasBinaryContent(damaged);
        }
    }
}
