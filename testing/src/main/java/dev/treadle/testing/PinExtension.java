package dev.treadle.testing;

import dev.treadle.concurrent.Pin;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeTestExecutionCallback;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Ties {@link ShouldNotPin} and {@link ShouldPin} into the life of a test. */
final class PinExtension implements BeforeTestExecutionCallback, InvocationInterceptor, AfterTestExecutionCallback {
    private static final Namespace NAMESPACE = Namespace.create(PinExtension.class);

    private record Check(PinExpectation expectation, PinWindow window) {
        static Check begin(ExtensionContext context) throws IOException {
            return new Check(PinExpectation.of(context), PinWindow.open());
        }

        void end(@Nullable Throwable ownFailure) throws IOException {
            List<Pin> pins = window.close();
            if (ownFailure == null) {
                expectation.verify(pins);
            } else if (expectation == PinExpectation.NONE && !pins.isEmpty()) {
                // A pin may be why the test timed out.
                ownFailure.addSuppressed(PinFailure.of(pins));
            }
        }
    }

    // In callbacks, not around the invocation, where the recording's cost would count against a @Timeout.
    @Override
    public void beforeTestExecution(ExtensionContext context) throws IOException {
        if (!AnnotationSupport.isAnnotated(context.getTestMethod(), TestFactory.class)) {
            context.getStore(NAMESPACE).put(Check.class, Check.begin(context));
        }
    }

    @Override
    public void afterTestExecution(ExtensionContext context) throws IOException {
        Check check = context.getStore(NAMESPACE).remove(Check.class, Check.class);
        if (check != null) {
            check.end(context.getExecutionException().orElse(null));
        }
    }

    @Override
    public void interceptTestMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        VirtualInvocation.proceed(invocation);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        VirtualInvocation.proceed(invocation);
    }

    // JUnit runs the callbacks once for a whole factory, which would not tell its tests apart.
    @Override
    public void interceptDynamicTest(
            Invocation<@Nullable Void> invocation, DynamicTestInvocationContext test, ExtensionContext context)
            throws Throwable {
        Check check = Check.begin(context);
        try {
            VirtualInvocation.proceed(invocation);
        } catch (Throwable failure) {
            check.end(failure);
            throw failure;
        }
        check.end(null);
    }
}
