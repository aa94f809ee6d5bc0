package dev.treadle.testing;

import dev.treadle.concurrent.Pin;
import java.lang.reflect.AnnotatedElement;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** What the annotations around a test ask for. */
enum PinExpectation {
    NONE,
    SOME;

    /** The nearest annotation wins: the method's, its class's, a superclass's, then the same for enclosing classes. */
    static PinExpectation of(ExtensionContext test) {
        for (ExtensionContext context = test;
                context != null;
                context = context.getParent().orElse(null)) {
            AnnotatedElement element = context.getElement().orElse(null);
            while (element != null) {
                boolean none = AnnotationSupport.isAnnotated(element, ShouldNotPin.class);
                boolean some = AnnotationSupport.isAnnotated(element, ShouldPin.class);
                if (none && some) {
                    throw new ExtensionConfigurationException(element + " has both @ShouldNotPin and @ShouldPin");
                }
                if (none || some) {
                    return none ? NONE : SOME;
                }
                element = element instanceof Class<?> type ? type.getSuperclass() : null;
            }
        }
        throw new ExtensionConfigurationException(
                "found neither @ShouldNotPin nor @ShouldPin for " + test.getUniqueId());
    }

    void verify(List<Pin> pins) {
        if (this == NONE && !pins.isEmpty()) {
            throw PinFailure.of(pins);
        }
        if (this == SOME && pins.isEmpty()) {
            throw new AssertionError("no virtual thread was pinned (@ShouldPin)");
        }
    }
}
