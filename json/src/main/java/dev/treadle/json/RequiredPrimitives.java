package dev.treadle.json;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.reflect.Executable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;

/** Requires the primitive parameters of a constructor, for which Jackson would make up 0 or false. */
final class RequiredPrimitives extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public @Nullable Boolean hasRequiredMarker(MapperConfig<?> config, AnnotatedMember member) {
        if (member instanceof AnnotatedParameter parameter
                && parameter.getRawType().isPrimitive()
                && findPropertyAccess(config, parameter) != JsonProperty.Access.READ_ONLY
                && !isIgnored(parameter)) {
            return true;
        }
        return super.hasRequiredMarker(config, member);
    }

    /** Neither annotation reaches the parameter itself. */
    private static boolean isIgnored(AnnotatedParameter parameter) {
        String name = ((Executable) parameter.getMember()).getParameters()[parameter.getIndex()].getName();
        Class<?> owner = parameter.getDeclaringClass();
        JsonIgnoreProperties listed = owner.getAnnotation(JsonIgnoreProperties.class);
        return (listed != null && Arrays.asList(listed.value()).contains(name))
                || Arrays.stream(owner.getDeclaredFields())
                        .anyMatch(field -> field.getName().equals(name) && field.isAnnotationPresent(JsonIgnore.class));
    }
}
