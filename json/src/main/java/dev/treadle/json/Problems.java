package dev.treadle.json;

import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.Collection;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;

/** Says what is wrong with some JSON in its sender's terms. Jackson's own messages name classes and settings. */
final class Problems {
    private static final int MAX_PATH_CHARS = 200;

    private Problems() {}

    static String describe(JacksonException failure, String place) {
        StringBuilder path = new StringBuilder(place);
        for (JacksonException.Reference step : failure.getPath()) {
            if (step.getPropertyName() != null) {
                path.append(path.isEmpty() ? "" : ".").append(step.getPropertyName());
            } else if (step.getIndex() >= 0) {
                path.append('[').append(step.getIndex()).append(']');
            }
        }
        String shown = path.length() > MAX_PATH_CHARS ? path.substring(0, MAX_PATH_CHARS) + "..." : path.toString();
        String subject =
                path.isEmpty() ? "the body" : "field '" + shown.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "'";
        TokenStreamLocation at = failure.getLocation();
        return subject + " " + fault(failure)
                + (at == null || at.getLineNr() < 1
                        ? ""
                        : ", at line " + at.getLineNr() + ", column " + at.getColumnNr());
    }

    private static String fault(JacksonException failure) {
        String message = String.valueOf(failure.getOriginalMessage());
        return switch (failure) {
            case StreamConstraintsException _ ->
                "is nested too deeply, or has a name, number or string that is too long";
            case UnexpectedEndOfInputException _ -> "is cut short";
            case InputCoercionException _ -> "is out of range";
            case StreamReadException _ -> "is not valid JSON";
            case UnrecognizedPropertyException _ -> "is not known";
            case InvalidNullException _ -> "must not be null";
            case MismatchedInputException _ when message.startsWith("Trailing token") -> "has more after its value";
            case MismatchedInputException _ when message.startsWith("Missing required") -> "is missing";
            case MismatchedInputException e when e.getTargetType() != null -> "must be " + kind(e.getTargetType());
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
        if (type == double.class
                || type == float.class
                || type == Double.class
                || type == Float.class
                || type == java.math.BigDecimal.class) {
            return "a number";
        }
        if (CharSequence.class.isAssignableFrom(type) || type == char.class || type == Character.class) {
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
        if (Temporal.class.isAssignableFrom(type) || type == Duration.class) {
            return "in ISO 8601 form";
        }
        return type.getName().startsWith("java.") && !Map.class.isAssignableFrom(type)
                ? "a valid " + type.getSimpleName()
                : "an object";
    }
}
