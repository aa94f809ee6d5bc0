package dev.treadle.servlet.websocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.websocket.CloseReason;
import jakarta.websocket.DecodeException;
import jakarta.websocket.Decoder;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.EncodeException;
import jakarta.websocket.Encoder;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.OnClose;
import jakarta.websocket.OnError;
import jakarta.websocket.OnMessage;
import jakarta.websocket.OnOpen;
import jakarta.websocket.PongMessage;
import jakarta.websocket.Session;
import jakarta.websocket.server.PathParam;
import jakarta.websocket.server.ServerApplicationConfig;
import jakarta.websocket.server.ServerEndpoint;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Annotated classes: their signatures, codecs and errors. */
@SuppressWarnings("unused") // The container calls the endpoints.
class AnnotatedEndpointTest {
    @RegisterExtension
    final Site site = new Site();

    @ServerEndpoint("/rooms/{room}/{seat}")
    public static class Room {
        @OnOpen
        public void open(@PathParam("seat") int seat, EndpointConfig config, @PathParam("none") String none) {
            Site.note("open " + seat + " " + none + " " + ((ServerEndpointConfig) config).getPath());
        }

        @OnMessage
        public String text(Session session, @PathParam("room") String room, String text) throws IOException {
            if (text.equals("fail")) {
                throw new IOException("checked");
            }
            return text.equals("quiet") ? null : room + ": " + text;
        }

        @OnMessage
        public byte[] binary(boolean last, ByteBuffer part) {
            return (Peer.text(part) + " " + last).getBytes(StandardCharsets.UTF_8);
        }

        @OnMessage
        public String pong(PongMessage pong) {
            return "heard " + Peer.text(pong.getApplicationData());
        }

        @OnError
        public void error(Throwable failure, @PathParam("seat") int seat) {
            Site.note(failure);
        }

        @OnClose
        public void close(CloseReason reason) {
            Site.note("closed " + reason.getCloseCode().getCode() + " " + reason.getReasonPhrase());
        }
    }

    @Test
    void eachMethodGetsItsArgumentsInAnyOrderAndItsResultIsSent() throws Exception {
        Peer peer = site.start(Room.class).connect("/rooms/caf%C3%A9/7");
        assertThat(Site.event()).isEqualTo("open 7 null /rooms/{room}/{seat}");
        assertThat(peer.send("quiet").send("hello").next()).isEqualTo("café: hello");
        assertThat(peer.sendBinary("bytes").next()).isEqualTo("binary bytes true");
        Site.result(peer.socket.sendPong(Peer.bytes("beat")));
        assertThat(peer.next()).isEqualTo("heard beat");
        Site.result(peer.socket.sendClose(4001, "bye"));
        assertThat(Site.event()).isEqualTo("closed 4001 bye");
    }

    @Test
    void aMethodsExceptionReachesOnErrorAsItIsAndClosesWith1011() throws Exception {
        Peer peer = site.start(Room.class).connect("/rooms/a/1");
        Site.event();
        assertThat(peer.send("fail").next()).isEqualTo("closed 1011");
        assertThat((Throwable) Site.event())
                .isExactlyInstanceOf(IOException.class)
                .hasMessage("checked");
        assertThat(Site.event()).isEqualTo("closed 1011 ");
    }

    @Test
    void aPathParameterOfTheWrongTypeIsADecodeException() throws Exception {
        assertThat(site.start(Room.class).connect("/rooms/a/front").next()).isEqualTo("closed 1011");
        assertThat(((DecodeException) Site.event()).getText()).isEqualTo("front");
    }

    abstract static class Base<T> {
        public abstract Object text(T message);

        @OnError
        public void error(Throwable failure) {
            Site.note(failure);
        }
    }

    @ServerEndpoint("/double")
    public static class Doubler extends Base<Long> {
        @OnMessage(maxMessageSize = 4)
        @Override
        public Long text(Long number) {
            return 2 * number;
        }

        @OnMessage(maxMessageSize = 1)
        public int binary(InputStream in) throws IOException {
            return in.readAllBytes().length;
        }
    }

    @Test
    void numbersAreConvertedAndOneThatCannotBeLeavesTheSessionOpen() throws Exception {
        Peer peer = site.start(Doubler.class).connect("/double");
        assertThat(peer.send("x").send("21").next()).isEqualTo("42");
        assertThat(Site.event()).isInstanceOf(DecodeException.class);
    }

    @Test
    void maxMessageSizeClosesWith1009ButDoesNotApplyToAStream() throws Exception {
        Peer peer = site.start(Doubler.class).connect("/double");
        assertThat(peer.sendBinary("123456").next()).isEqualTo("6");
        assertThat(peer.send("1234").next()).isEqualTo("2468");
        assertThat(peer.send("12345").next()).startsWith("closed 1009");
    }

    record Word(String letters) {}

    public abstract static class Spelling<T> implements Encoder.TextStream<T> {
        @Override
        public void encode(T value, Writer out) throws IOException {
            out.write(value.toString());
        }
    }

    public static class WordEncoder extends Spelling<Word> {
        @Override
        public void init(EndpointConfig config) {
            Site.note("init");
        }

        @Override
        public void destroy() {
            Site.note("destroy");
        }
    }

    public static class Shouted implements Decoder.Text<Word> {
        @Override
        public boolean willDecode(String text) {
            return text.endsWith("!");
        }

        @Override
        public Word decode(String text) {
            return new Word(text.toUpperCase(Locale.ROOT));
        }
    }

    public static class Spoken implements Decoder.TextStream<Word> {
        @Override
        public Word decode(Reader in) throws IOException {
            return new Word(in.readAllAsString());
        }
    }

    public static class Packed implements Decoder.Binary<Word> {
        @Override
        public boolean willDecode(ByteBuffer bytes) {
            return bytes.get() == '#';
        }

        @Override
        public Word decode(ByteBuffer bytes) {
            return new Word(Peer.text(bytes));
        }
    }

    @ServerEndpoint(
            value = "/words",
            encoders = WordEncoder.class,
            decoders = {Shouted.class, Spoken.class, Packed.class})
    public static class Words {
        @OnMessage
        public Object word(Word word) {
            return word.letters.isEmpty() ? List.of() : word;
        }

        @OnError
        public void error(Throwable failure) {
            Site.note(failure);
        }
    }

    @Test
    void theFirstWillingDecoderDecodesAndCodecsLiveAsLongAsTheSession() throws Exception {
        Peer peer = site.start(Words.class).connect("/words");
        assertThat(Site.event()).isEqualTo("init");
        peer.sendBinary("unwilling").send("");
        assertThat(Site.event()).isInstanceOf(DecodeException.class);
        assertThat(Site.event()).isInstanceOf(EncodeException.class);
        assertThat(peer.send("hey!").next()).isEqualTo("Word[letters=HEY!]");
        assertThat(peer.send("hey").next()).isEqualTo("Word[letters=hey]");
        assertThat(peer.sendBinary("#hey").next()).isEqualTo("Word[letters=#hey]");
        peer.socket.abort();
        assertThat(Site.event()).isEqualTo("destroy");
    }

    @ServerEndpoint("/a")
    public static class TwoForText {
        @OnMessage
        public void one(Reader text) {}

        @OnMessage
        public void two(boolean flag) {}
    }

    @ServerEndpoint("/a")
    public static class TwoOpens {
        @OnOpen
        public void one() {}

        @OnOpen
        public void two() {}
    }

    @ServerEndpoint("/a")
    public static class NoDecoder {
        @OnMessage
        public void message(Word word) {}
    }

    @ServerEndpoint("/a")
    public static class NoMessage {
        @OnMessage
        public void message(Session session) {}
    }

    @ServerEndpoint("/a")
    public static class NoThrowable {
        @OnError
        public void error() {}
    }

    @ServerEndpoint("/a")
    public static class StrayParameter {
        @OnClose
        public void close(String reason) {}
    }

    @ServerEndpoint("/{a}")
    public static class BadPathParam {
        @OnOpen
        public void open(@PathParam("a") Word word) {}
    }

    @ServerEndpoint("/a")
    public static class Hidden {
        @OnOpen
        void open() {}
    }

    @ServerEndpoint("/a")
    public static class Huge {
        @OnMessage(maxMessageSize = 1L << 31)
        public void message(String text) {}
    }

    @ServerEndpoint("/a")
    public record NoConstructor(int needed) {}

    @ServerEndpoint("a")
    public static class Relative {}

    @Test
    void aFaultyClassIsRefusedWithItsNameAndTheReason() throws Exception {
        site.start();
        Map.ofEntries(
                        Map.entry(TwoForText.class, "is a second @OnMessage method for text messages"),
                        Map.entry(TwoOpens.class, "TwoOpens has more than one @OnOpen method"),
                        Map.entry(NoDecoder.class, "Word, which has no decoder"),
                        Map.entry(NoMessage.class, "NoMessage.message must take one message"),
                        Map.entry(NoThrowable.class, "NoThrowable.error needs a Throwable parameter"),
                        Map.entry(StrayParameter.class, "StrayParameter.close may take only a Session, CloseReason"),
                        Map.entry(BadPathParam.class, "BadPathParam.open has a @PathParam that is not"),
                        Map.entry(Hidden.class, "Hidden.open must be public"),
                        Map.entry(Huge.class, "Huge.message has a maxMessageSize above"),
                        Map.entry(NoConstructor.class, "NoConstructor needs a constructor with no parameters"),
                        Map.entry(Relative.class, "\"a\" must start with /"),
                        Map.entry(String.class, "String has no @ServerEndpoint annotation"))
                .forEach((type, message) -> assertThatThrownBy(() -> site.container.addEndpoint(type))
                        .isInstanceOf(DeploymentException.class)
                        .hasMessageContaining(message));
    }

    @Test
    void aFaultyClassFailsTheStart() {
        assertThatThrownBy(() -> site.start(Hidden.class)).hasStackTraceContaining("Hidden.open must be public");
    }

    public static class OnlyDoubler implements ServerApplicationConfig {
        @Override
        public Set<ServerEndpointConfig> getEndpointConfigs(Set<Class<? extends Endpoint>> found) {
            return Set.of(
                    ServerEndpointConfig.Builder.create(Doubler.class, "/again").build());
        }

        @Override
        public Set<Class<?>> getAnnotatedEndpointClasses(Set<Class<?>> found) {
            return Set.of(Doubler.class);
        }
    }

    @Test
    void anApplicationConfigChoosesWhatIsDeployedAndAddingItAgainChangesNothing() throws Exception {
        site.start(Doubler.class, Hidden.class, OnlyDoubler.class).container.addEndpoint(Doubler.class);
        assertThat(site.connect("/double").send("1").next()).isEqualTo("2");
        assertThat(site.connect("/again").send("2").next()).isEqualTo("4");
    }
}
