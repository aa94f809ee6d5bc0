package dev.treadle.servlet.websocket;

import jakarta.websocket.DecodeException;
import jakarta.websocket.DeploymentException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** What the container needs from reflection. */
final class Types {
    private static final Map<Class<?>, Function<String, Object>> SCALARS = Map.of(
            String.class, text -> text,
            Boolean.class, Boolean::valueOf,
            Character.class, text -> text.charAt(0),
            Byte.class, Byte::valueOf,
            Short.class, Short::valueOf,
            Integer.class, Integer::valueOf,
            Long.class, Long::valueOf,
            Float.class, Float::valueOf,
            Double.class, Double::valueOf);

    private Types() {}

    @SuppressWarnings("unchecked") // int.class is a Class<Integer>.
    static <T> Class<T> boxed(Class<T> type) {
        return type.isPrimitive()
                ? (Class<T>) MethodType.methodType(type).wrap().returnType()
                : type;
    }

    /** Whether it is {@code String}, a primitive or the box of one. */
    static boolean isScalar(Class<?> type) {
        return SCALARS.containsKey(boxed(type));
    }

    static Object parse(String text, Class<?> scalar) throws DecodeException {
        try {
            return Objects.requireNonNull(SCALARS.get(boxed(scalar))).apply(text);
        } catch (NumberFormatException | IndexOutOfBoundsException _) {
            // The cause quotes the peer's text, which does not belong in a log.
            throw new DecodeException(
                    text, "the text is not a valid " + boxed(scalar).getSimpleName());
        }
    }

    /** The class of the one type argument that {@code type} gives to {@code generic}, or its bound if that is open. */
    static Class<?> argument(Class<?> type, Class<?> generic) {
        return erase(resolve(type, generic));
    }

    private static Type resolve(Type type, Class<?> generic) {
        Class<?> raw = erase(type);
        Type found = raw == generic
                ? generic.getTypeParameters()[0]
                : Stream.concat(Stream.ofNullable(raw.getGenericSuperclass()), Stream.of(raw.getGenericInterfaces()))
                        .filter(parent -> generic.isAssignableFrom(erase(parent)))
                        .findFirst()
                        .map(parent -> resolve(parent, generic))
                        .orElse(Object.class);
        int index = Arrays.<Type>asList(raw.getTypeParameters()).indexOf(found);
        return index >= 0 && type instanceof ParameterizedType given ? given.getActualTypeArguments()[index] : found;
    }

    private static Class<?> erase(Type type) {
        return switch (type) {
            case Class<?> plain -> plain;
            case ParameterizedType parameterized -> erase(parameterized.getRawType());
            case GenericArrayType array ->
                erase(array.getGenericComponentType()).arrayType();
            case TypeVariable<?> variable -> erase(variable.getBounds()[0]);
            default -> Object.class;
        };
    }

    /** Whether an object has a public method of {@code base} as it is, not overridden. */
    static boolean inherits(Object object, Class<?> base, String method, Class<?>... parameters) {
        try {
            return object.getClass().getMethod(method, parameters).getDeclaringClass() == base;
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(e);
        }
    }

    static <T> T create(Class<T> type) throws DeploymentException {
        try {
            return constructor(type).newInstance();
        } catch (ReflectiveOperationException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new DeploymentException("the constructor of " + type.getName() + " failed: " + cause, cause);
        }
    }

    static <T> Constructor<T> constructor(Class<T> type) throws DeploymentException {
        if (Modifier.isAbstract(type.getModifiers())) {
            throw new DeploymentException(type.getName() + " is abstract");
        }
        try {
            return opened(type.getDeclaredConstructor());
        } catch (NoSuchMethodException e) {
            throw new DeploymentException(type.getName() + " needs a constructor with no parameters", e);
        }
    }

    static <E extends Executable> E opened(E member) throws DeploymentException {
        if (!member.trySetAccessible()) {
            throw new DeploymentException(member + " cannot be reached: open its package to dev.treadle.servlet");
        }
        return member;
    }
}
