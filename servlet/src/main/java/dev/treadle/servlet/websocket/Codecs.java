package dev.treadle.servlet.websocket;

import dev.treadle.websocket.Message;
import jakarta.websocket.DecodeException;
import jakarta.websocket.Decoder;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.EncodeException;
import jakarta.websocket.Encoder;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.PongMessage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Turns messages into the objects that handlers take, and back, with one session's encoders and decoders. */
final class Codecs implements AutoCloseable {
    private static final Map<Class<?>, Native> NATIVE = Map.of(
            String.class, new Native(Kind.TEXT, Message::text),
            Reader.class, new Native(Kind.TEXT, message -> new StringReader(message.text())),
            byte[].class, new Native(Kind.BINARY, Message::bytes),
            ByteBuffer.class, new Native(Kind.BINARY, Codecs::buffer),
            InputStream.class, new Native(Kind.BINARY, message -> new ByteArrayInputStream(message.bytes())),
            PongMessage.class, new Native(Kind.PONG, message -> (PongMessage) () -> buffer(message)));

    private static final List<Class<?>> ENCODERS =
            List.of(Encoder.Text.class, Encoder.TextStream.class, Encoder.Binary.class, Encoder.BinaryStream.class);

    private static final List<Class<?>> DECODERS =
            List.of(Decoder.Text.class, Decoder.TextStream.class, Decoder.Binary.class, Decoder.BinaryStream.class);

    // Guarded by this, so that no two threads are in one encoder: WSC-4.1.2.
    private final List<Typed<Encoder>> encoders = new ArrayList<>();

    // Used by the session's thread alone.
    private final List<Typed<Decoder>> decoders = new ArrayList<>();

    /** A type that needs no decoder. */
    private record Native(Kind kind, Function<Message, Object> reader) {}

    private record Typed<C>(C codec, Class<?> type) {}

    static void check(EndpointConfig config) throws DeploymentException {
        check(config.getEncoders(), ENCODERS);
        check(config.getDecoders(), DECODERS);
    }

    private static void check(List<? extends Class<?>> codecs, List<Class<?>> forms) throws DeploymentException {
        for (Class<?> codec : codecs) {
            Types.constructor(codec);
            if (forms.stream().noneMatch(form -> form.isAssignableFrom(codec))) {
                throw new DeploymentException(
                        codec.getName() + " must implement Text, TextStream, Binary or BinaryStream");
            }
        }
    }

    /** The type that an encoder takes or a decoder gives. */
    private static Class<?> typeOf(Class<?> codec, List<Class<?>> forms) {
        return Types.argument(
                codec,
                forms.stream()
                        .filter(form -> form.isAssignableFrom(codec))
                        .findFirst()
                        .orElseThrow());
    }

    static boolean comesInParts(Class<?> type) {
        return type == String.class || type == byte[].class || type == ByteBuffer.class;
    }

    /** The kinds of message that can become this type. */
    static Set<Kind> kinds(Class<?> type, EndpointConfig config) {
        Native simple = NATIVE.get(type);
        if (simple != null) {
            return EnumSet.of(simple.kind);
        }
        Set<Kind> kinds = Types.isScalar(type) ? EnumSet.of(Kind.TEXT) : EnumSet.noneOf(Kind.class);
        for (Class<?> decoder : config.getDecoders()) {
            if (Types.boxed(type).isAssignableFrom(typeOf(decoder, DECODERS))) {
                for (Class<?> form : DECODERS) {
                    if (form.isAssignableFrom(decoder)) {
                        kinds.add(
                                form == Decoder.Text.class || form == Decoder.TextStream.class
                                        ? Kind.TEXT
                                        : Kind.BINARY);
                    }
                }
            }
        }
        return kinds;
    }

    synchronized void open(EndpointConfig config) throws DeploymentException {
        for (Class<? extends Encoder> type : config.getEncoders()) {
            Encoder encoder = Types.create(type);
            encoder.init(config);
            encoders.add(new Typed<>(encoder, typeOf(type, ENCODERS)));
        }
        for (Class<? extends Decoder> type : config.getDecoders()) {
            Decoder decoder = Types.create(type);
            decoder.init(config);
            decoders.add(new Typed<>(decoder, typeOf(type, DECODERS)));
        }
    }

    @Override
    public synchronized void close() {
        encoders.forEach(each -> each.codec.destroy());
        decoders.forEach(each -> each.codec.destroy());
    }

    /** The first decoder that is willing decodes it. */
    Object decode(Message message, Class<?> type) throws DecodeException, IOException {
        Native simple = NATIVE.get(type);
        if (simple != null) {
            return simple.reader.apply(message);
        }
        return message.isText()
                ? decode(message.text(), Types.boxed(type))
                : decode(message.bytes(), Types.boxed(type));
    }

    private Object decode(String text, Class<?> type) throws DecodeException, IOException {
        for (Typed<Decoder> each : decoders) {
            if (type.isAssignableFrom(each.type)) {
                if (each.codec instanceof Decoder.Text<?> decoder && decoder.willDecode(text)) {
                    return decoder.decode(text);
                } else if (each.codec instanceof Decoder.TextStream<?> decoder) {
                    return decoder.decode(new StringReader(text));
                }
            }
        }
        if (Types.isScalar(type)) {
            return Types.parse(text, type);
        }
        throw new DecodeException(text, "no decoder will decode the message to " + type.getName());
    }

    private Object decode(byte[] bytes, Class<?> type) throws DecodeException, IOException {
        for (Typed<Decoder> each : decoders) {
            if (type.isAssignableFrom(each.type)) {
                if (each.codec instanceof Decoder.Binary<?> decoder && decoder.willDecode(ByteBuffer.wrap(bytes))) {
                    return decoder.decode(ByteBuffer.wrap(bytes));
                } else if (each.codec instanceof Decoder.BinaryStream<?> decoder) {
                    return decoder.decode(new ByteArrayInputStream(bytes));
                }
            }
        }
        throw new DecodeException(ByteBuffer.wrap(bytes), "no decoder will decode the message to " + type.getName());
    }

    synchronized Message encode(Object value) throws EncodeException, IOException {
        for (Typed<Encoder> each : encoders) {
            if (each.type.isInstance(value)) {
                return encode(value, each.codec);
            }
        }
        return switch (value) {
            case byte[] bytes -> Message.of(bytes.clone());
            case ByteBuffer buffer -> Message.of(drain(buffer));
            case Object _ when Types.isScalar(value.getClass()) -> Message.of(value.toString());
            default ->
                throw new EncodeException(
                        value,
                        "the endpoint has no encoder for " + value.getClass().getName());
        };
    }

    @SuppressWarnings("unchecked") // The value is an instance of the encoder's type.
    private static Message encode(Object value, Encoder encoder) throws EncodeException, IOException {
        if (encoder instanceof Encoder.Text) {
            return Message.of(((Encoder.Text<Object>) encoder).encode(value));
        } else if (encoder instanceof Encoder.Binary) {
            return Message.of(drain(((Encoder.Binary<Object>) encoder).encode(value)));
        } else if (encoder instanceof Encoder.TextStream) {
            StringWriter text = new StringWriter();
            ((Encoder.TextStream<Object>) encoder).encode(value, text);
            return Message.of(text.toString());
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ((Encoder.BinaryStream<Object>) encoder).encode(value, bytes);
        return Message.of(bytes.toByteArray());
    }

    private static ByteBuffer buffer(Message message) {
        return ByteBuffer.wrap(message.bytes());
    }

    /** Moves the position to the limit, as a send in Tomcat does. */
    static byte[] drain(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }
}
