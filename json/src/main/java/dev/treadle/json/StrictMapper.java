package dev.treadle.json;

import java.io.ByteArrayOutputStream;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.ArrayType;
import tools.jackson.databind.type.LogicalType;

/** Jackson's defaults, less each one by which a value could arrive as something that its sender did not write. */
final class StrictMapper {
    private static final Set<Class<?>> RANGED = Set.of(
            double.class, Double.class, float.class, Float.class, byte.class, Byte.class, Object.class, Number.class);

    private StrictMapper() {}

    static JsonMapper create() {
        // Detection waits for four bytes, which would hold back a short first line.
        JsonFactory factory = JsonFactory.builder()
                .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
                .build();
        return JsonMapper.builder(factory)
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .enable(EnumFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .annotationIntrospector(new RequiredPrimitives())
                .defaultLeniency(false)
                .withCoercionConfigDefaults(all -> all.setCoercion(CoercionInputShape.EmptyString, CoercionAction.Fail))
                .withCoercionConfig(
                        LogicalType.Textual,
                        text -> text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                                .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                                .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
                .addModule(new SimpleModule("treadle").setDeserializerModifier(new Guards()))
                .build();
    }

    /** Guards the types for which Jackson has no such setting. */
    private static final class Guards extends ValueDeserializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> usual) {
            Class<?> type = bean.getBeanClass();
            if (RANGED.contains(type)) {
                return new InRange(usual);
            }
            return isTime(type) ? new TimeAsText(usual) : usual;
        }

        @Override
        public ValueDeserializer<?> modifyArrayDeserializer(
                DeserializationConfig config,
                ArrayType type,
                BeanDescription.Supplier bean,
                ValueDeserializer<?> usual) {
            if (type.hasRawClass(byte[].class)) {
                return new BytesInRange(usual);
            }
            return type.hasRawClass(double[].class) || type.hasRawClass(float[].class) ? new InRange(usual) : usual;
        }
    }

    static boolean isTime(Class<?> type) {
        return type.getName().startsWith("java.")
                && !type.isEnum()
                && type != Year.class
                && type != ZoneOffset.class
                && (TemporalAccessor.class.isAssignableFrom(type)
                        || TemporalAmount.class.isAssignableFrom(type)
                        || Date.class.isAssignableFrom(type));
    }

    /** Jackson reads 1e999 as infinity, "NaN" as a number, and 200 as the byte -56. */
    private static final class InRange extends DelegatingDeserializer {
        InRange(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new InRange(usual);
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
            Object value = super.deserialize(parser, context);
            boolean inRange = value instanceof Byte small
                    ? !parser.currentToken().isNumeric() || small == parser.getIntValue()
                    : isFinite(value);
            if (!inRange) {
                throw new InputCoercionException(parser, "out of range", parser.currentToken(), handledType());
            }
            return value;
        }
    }

    /** An untyped value is looked at whole, since Jackson builds its maps and lists by itself. */
    private static boolean isFinite(@Nullable Object value) {
        return switch (value) {
            case Double number -> Double.isFinite(number);
            case Float number -> Float.isFinite(number);
            case double[] all -> Arrays.stream(all).allMatch(Double::isFinite);
            case float[] all -> IntStream.range(0, all.length).allMatch(i -> Float.isFinite(all[i]));
            case Map<?, ?> members -> isFinite(members.values());
            case Collection<?> elements -> {
                for (Object element : elements) {
                    if (!isFinite(element)) {
                        yield false;
                    }
                }
                yield true;
            }
            case null, default -> true;
        };
    }

    /** Bytes that come as numbers, and not as base64, are read one by one, so that each is checked. */
    private static final class BytesInRange extends DelegatingDeserializer {
        BytesInRange(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new BytesInRange(usual);
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.isExpectedStartArrayToken()) {
                return super.deserialize(parser, context);
            }
            ValueDeserializer<Object> one = context.findRootValueDeserializer(context.constructType(byte.class));
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                bytes.write((Byte) one.deserialize(parser, context));
            }
            return bytes.toByteArray();
        }
    }

    /** A number could be seconds or milliseconds, so it is a time only where {@code @JsonFormat} says which. */
    private static final class TimeAsText extends DelegatingDeserializer {
        private static final Pattern DIGITS = Pattern.compile("\\s*-?[\\d.]+\\s*");

        TimeAsText(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new TimeAsText(usual);
        }

        @Override
        public ValueDeserializer<?> createContextual(DeserializationContext context, @Nullable BeanProperty property) {
            var format = findFormatOverrides(context, property, handledType());
            return format != null && (format.getShape().isNumeric() || format.hasPattern())
                    ? context.handleSecondaryContextualization(
                            getDelegatee(), property, context.constructType(handledType()))
                    : super.createContextual(context, property);
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
            boolean number = parser.currentToken().isNumeric()
                    || (parser.hasToken(JsonToken.VALUE_STRING)
                            && DIGITS.matcher(parser.getString()).matches());
            return number ? context.handleUnexpectedToken(handledType(), parser) : super.deserialize(parser, context);
        }
    }
}
