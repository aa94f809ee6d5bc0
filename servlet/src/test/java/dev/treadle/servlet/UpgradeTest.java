package dev.treadle.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpUpgradeHandler;
import jakarta.servlet.http.WebConnection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpgradeTest extends ContainerFixture {
    /** Answers each byte in upper case, until a full stop. */
    public static final class Shouter implements HttpUpgradeHandler {
        private List<String> events = List.of();
        private boolean listens;

        @Override
        public void init(WebConnection connection) {
            try {
                ServletInputStream in = connection.getInputStream();
                ServletOutputStream out = connection.getOutputStream();
                if (listens) {
                    in.setReadListener(listener(in, out));
                } else {
                    while (answer(in.read(), out)) {
                        out.flush();
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private static boolean answer(int next, ServletOutputStream out) throws IOException {
            if (next < 0 || next == '.') {
                out.close();
                return false;
            }
            out.write(Character.toUpperCase(next));
            return true;
        }

        private static ReadListener listener(ServletInputStream in, ServletOutputStream out) {
            return new ReadListener() {
                @Override
                public void onDataAvailable() throws IOException {
                    for (boolean open = true; open && in.isReady(); ) {
                        open = answer(in.read(), out);
                    }
                }

                @Override
                public void onAllDataRead() throws IOException {
                    out.close();
                }

                @Override
                public void onError(Throwable failure) {}
            };
        }

        @Override
        public void destroy() {
            events.add("destroyed");
        }
    }

    private RawClient upgraded(boolean listens) throws Exception {
        on("/", (request, response) -> {
            response.setHeader("Upgrade", "shout");
            response.setHeader("Connection", "Upgrade");
            Shouter shouter = request.upgrade(Shouter.class);
            shouter.events = events;
            shouter.listens = listens;
            response.flushBuffer();
            response.setHeader("X-Own", "1");
        });
        RawClient client = connect()
                .request("GET /", "Connection: upgrade", "Upgrade: shout")
                .send("early");
        RawClient.Answer head = client.head();
        assertThat(words(head.status(), head.headers().all("Upgrade"), head.header("X-Own"), client.read(5)))
                .isEqualTo("101 [shout] 1 EARLY");
        return client;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHandlerSpeaksUntilItCloses(boolean listens) throws Exception {
        assertThat(upgraded(listens).send("more.").in).hasContent("MORE");
        awaitEvents("destroyed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatAClientSendsBeforeItEndsItsOutputIsAnswered(boolean listens) throws Exception {
        RawClient client = upgraded(listens).send("last");

        client.socket.shutdownOutput();

        assertThat(client.in).hasContent("LAST");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetDestroysTheHandlerQuietly(boolean listens) throws Exception {
        upgraded(listens).reset();

        awaitEvents("destroyed");
        awaitIdle();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStopDestroysTheHandlerQuietly(boolean listens) throws Exception {
        upgraded(listens);

        server().close();

        awaitEvents("destroyed");
    }

    @Test
    void aClientThatOffersNoUpgradeGets426() throws Exception {
        on("/", (request, response) -> {
            response.setHeader("Upgrade", "shout");
            request.upgrade(Shouter.class);
        });

        assertThat(get("/").status()).isEqualTo(426);
    }
}
