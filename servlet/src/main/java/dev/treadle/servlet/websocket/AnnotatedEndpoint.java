package dev.treadle.servlet.websocket;

import jakarta.websocket.CloseReason;
import jakarta.websocket.DecodeException;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.EncodeException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.OnMessage;
import jakarta.websocket.RemoteEndpoint;
import jakarta.websocket.Session;
import jakarta.websocket.server.ServerEndpoint;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An instance of an annotated class, as the {@link Endpoint} that it stands for. */
final class AnnotatedEndpoint extends Endpoint {
    private final Object instance;
    private final Callbacks callbacks;

    /** Carries a method's exception, which may be checked, through the API's methods to the session. */
    private static final class Thrown extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Thrown(@Nullable Throwable cause) {
            super(cause);
        }
    }

    AnnotatedEndpoint(Object instance, Callbacks callbacks) {
        this.instance = instance;
        this.callbacks = callbacks;
    }

    static ServerEndpointConfig config(Class<?> type) throws DeploymentException {
        ServerEndpoint annotation = type.getAnnotation(ServerEndpoint.class);
        if (annotation == null) {
            throw new DeploymentException(type.getName() + " has no @ServerEndpoint annotation");
        }
        PathTemplate.parse(annotation.value()); // The builder's own complaint is no DeploymentException.
        return ServerEndpointConfig.Builder.create(type, annotation.value())
                .subprotocols(List.of(annotation.subprotocols()))
                .encoders(List.of(annotation.encoders()))
                .decoders(List.of(annotation.decoders()))
                .configurator(Types.create(annotation.configurator()))
                .build();
    }

    static Throwable unwrap(Throwable failure) {
        return failure instanceof Thrown ? Objects.requireNonNullElse(failure.getCause(), failure) : failure;
    }

    @Override
    public void onOpen(Session session, EndpointConfig config) {
        for (Callback callback : callbacks.messages()) {
            if (callback.isPartial()) {
                session.addMessageHandler(
                        callback.messageType(), (part, _) -> answer(session, call(callback, session, part)));
            } else {
                session.addMessageHandler(
                        callback.messageType(), message -> answer(session, call(callback, session, message)));
                limit(callback, session, config);
            }
        }
        call(callbacks.open(), session, config);
    }

    private static void limit(Callback callback, Session session, EndpointConfig config) {
        long size = callback.method.getAnnotation(OnMessage.class).maxMessageSize();
        Class<?> type = callback.messageType();
        if (size >= 0 && type != Reader.class && type != InputStream.class) {
            Set<Kind> kinds = Codecs.kinds(type, config);
            if (kinds.contains(Kind.TEXT)) {
                session.setMaxTextMessageBufferSize((int) size);
            }
            if (kinds.contains(Kind.BINARY)) {
                session.setMaxBinaryMessageBufferSize((int) size);
            }
        }
    }

    @Override
    public void onClose(Session session, CloseReason reason) {
        call(callbacks.close(), session, reason);
    }

    @Override
    public void onError(Session session, Throwable failure) {
        call(callbacks.error(), session, failure);
    }

    boolean handlesErrors() {
        return callbacks.error() != null;
    }

    private @Nullable Object call(@Nullable Callback callback, Session session, Object event) {
        try {
            return callback == null ? null : callback.invoke(instance, session, event);
        } catch (InvocationTargetException e) {
            throw new Thrown(e.getCause());
        } catch (DecodeException | ReflectiveOperationException e) {
            throw new Thrown(e);
        }
    }

    /** As in Tomcat, what is a message already meets no encoder, not even one for {@code Object}. */
    private static void answer(Session session, @Nullable Object result) {
        RemoteEndpoint.Basic remote = session.getBasicRemote();
        try {
            switch (result) {
                case null -> {}
                case String text -> remote.sendText(text);
                case ByteBuffer buffer -> remote.sendBinary(buffer);
                case byte[] bytes -> remote.sendBinary(ByteBuffer.wrap(bytes));
                default -> remote.sendObject(result);
            }
        } catch (IOException | EncodeException e) {
            throw new Thrown(e);
        }
    }
}
