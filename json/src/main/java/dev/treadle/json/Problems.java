package dev.treadle.json;

import java.io.CharConversionException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;

/** Says what is wrong with some JSON in its sender's terms. Jackson's own messages name classes and settings. */
final class Problems {
    private static final int MAX_PATH_CHARS = 200;
    private static final Set<Class<?>> FRACTIONS =
            Set.of(double.class, Double.class, float.class, Float.class, BigDecimal.class, Number.class);

    private Problems() {}

    static String describe(RuntimeException failure, String place, @Nullable JsonParser parser) {
        if (!(failure instanceof JacksonException known)) {
            return subject(place, List.of()) + " is not valid" + position(parser);
        }
        TokenStreamLocation at = known.getLocation();
        return subject(place, known.getPath()) + " " + fault(known)
                + (at == null || at.getLineNr() < 1 ? position(parser) : position(at));
    }

    static String position(@Nullable JsonParser parser) {
        return parser == null ? "" : position(parser.currentTokenLocation());
    }

    private static String position(TokenStreamLocation at) {
        return at.getColumnNr() < 1 ? "" : ", at line " + at.getLineNr() + ", column " + at.getColumnNr();
    }

    private static String subject(String place, List<JacksonException.Reference> steps) {
        StringBuilder path = new StringBuilder(place);
        for (JacksonException.Reference step : steps) {
            if (step.getPropertyName() != null) {
                path.append(path.isEmpty() ? "" : ".").append(step.getPropertyName());
            } else if (step.getIndex() >= 0) {
                path.append('[').append(step.getIndex()).append(']');
            }
        }
        return path.isEmpty() ? "the body" : "field " + quote(path.toString());
    }

    private static String quote(String text) {
        String shown = text.length() > MAX_PATH_CHARS ? text.substring(0, MAX_PATH_CHARS) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}]", "?") + "'";
    }

    /** Some kinds differ only in Jackson's wording, which the tests hold. */
    private static String fault(JacksonException failure) {
        String message = String.valueOf(failure.getOriginalMessage());
        return switch (failure) {
            case JacksonException e when e.getCause() instanceof CharConversionException -> "is not UTF-8";
            case StreamConstraintsException _ ->
                "is nested too deeply, or has a name, number or string that is too long";
            case UnexpectedEndOfInputException _ -> "is cut short";
            case InputCoercionException _ -> "is out of range";
            case StreamReadException _ when message.startsWith("Unexpected end-of-input") -> "is cut short";
            case StreamReadException _
            when message.startsWith("Duplicate") ->
                "has " + quote(message.replaceFirst("(?s)[^\"']*.(.*).", "$1")) + " twice";
            case StreamReadException _ -> "is not valid JSON";
            case UnrecognizedPropertyException _ -> "is not known";
            case InvalidNullException _ -> "must not be null";
            case InvalidTypeIdException _ -> "does not name a known type";
            case MismatchedInputException _ when message.startsWith("Trailing token") -> "has more after its value";
            case MismatchedInputException _ when message.startsWith("Missing required") -> "is missing";
            case MismatchedInputException _
            when message.startsWith("Cannot deserialize Map key") -> "has a name that is not valid";
            case MismatchedInputException e when e.getCurrentToken() == JsonToken.VALUE_NULL -> "must not be null";
            case MismatchedInputException e when e.getTargetType() != null -> "must be " + kind(e.getTargetType());
            case JacksonException e when e.getCause() instanceof DateTimeException -> "must be " + kind(Instant.class);
            default -> "is not valid";
        };
    }

    private static String kind(Class<?> type) {
        if (type.isEnum()) {
            return "one of the allowed values";
        }
        if (type == boolean.class || type == Boolean.class) {
            return "true or false";
        }
        if (FRACTIONS.contains(type)) {
            return "a number";
        }
        if (type == char.class || type == Character.class) {
            return "one character";
        }
        if (CharSequence.class.isAssignableFrom(type)) {
            return "a string";
        }
        if (type.isPrimitive() || Number.class.isAssignableFrom(type)) {
            return "an integer";
        }
        if (type == byte[].class) {
            return "base64";
        }
        if (type.isArray() || Collection.class.isAssignableFrom(type)) {
            return "an array";
        }
        if (StrictMapper.isTime(type)) {
            return "in ISO 8601 form";
        }
        if (type == UUID.class) {
            return "a UUID";
        }
        return type.getName().startsWith("java.") && !Map.class.isAssignableFrom(type)
                ? "of another form"
                : "an object";
    }
}
