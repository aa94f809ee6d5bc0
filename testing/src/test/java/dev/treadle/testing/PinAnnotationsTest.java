package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.opentest4j.TestAbortedException;

/** Which annotation applies, and how an annotated test fits in with the rest of JUnit. */
final class PinAnnotationsTest {
    @ShouldNotPin
    static class Base {}

    @Sample
    static class Levels extends Base {
        @Test
        void inherited() {
            Pins.forOneMillisecond();
        }

        @Test
        @ShouldPin
        void overridden() {
            Pins.forOneMillisecond();
        }

        @Nested
        class Plain {
            @Test
            void nested() {
                Pins.forOneMillisecond();
            }
        }

        @Nested
        @ShouldPin
        class Overriding extends Base {
            @Test
            void nestedOverridden() {
                Pins.forOneMillisecond();
            }
        }
    }

    @Test
    void theNearestAnnotationApplies() {
        Samples samples = Samples.run(Levels.class);

        assertThat(samples.passed()).containsExactly("overridden", "nestedOverridden");
        assertThat(samples.failed()).containsOnlyKeys("inherited", "nested");
    }

    @Sample
    static class Mistaken {
        @Test
        @ShouldPin
        void clean() throws InterruptedException {
            Thread.sleep(1);
        }

        @Test
        @ShouldPin
        @ShouldNotPin
        void both() {
            Pins.forOneMillisecond();
        }
    }

    @Test
    void aMissingPinAndAContradictionBothFail() {
        Samples samples = Samples.run(Mistaken.class);

        assertThat(samples.failed().get("clean")).hasMessage("no virtual thread was pinned (@ShouldPin)");
        assertThat(samples.failed().get("both")).hasMessageContaining("has both @ShouldNotPin and @ShouldPin");
    }

    @ShouldNotPin
    @Sample
    static class Generated {
        @ParameterizedTest(name = "argument {0}")
        @ValueSource(ints = {1, 2, 3})
        void parameterized(int number) {
            if (number == 2) {
                Pins.forOneMillisecond();
            }
        }

        @TestFactory
        List<DynamicTest> dynamic() {
            return List.of(dynamicTest("pins", Pins::forOneMillisecond), dynamicTest("sleeps", () -> Thread.sleep(1)));
        }
    }

    @Test
    void parameterizedAndDynamicTestsAreCheckedOneByOne() {
        Samples samples = Samples.run(Generated.class);

        assertThat(samples.failed()).containsOnlyKeys("argument 2", "pins");
        assertThat(samples.passed()).hasSize(3);
    }

    @ShouldNotPin
    @Sample
    static class OwnOutcome {
        @Test
        void fails() {
            Pins.forOneMillisecond();
            throw new IllegalStateException("own");
        }

        @Test
        @ShouldPin
        void failsBeforeItPins() {
            throw new IllegalStateException("own");
        }

        @Test
        void aborts() {
            Pins.forOneMillisecond();
            assumeTrue(false);
        }

        @Test
        @Timeout(value = 50, unit = TimeUnit.MILLISECONDS)
        void hangs() throws InterruptedException {
            new CountDownLatch(1).await();
        }

        @Test
        @Timeout(value = 50, unit = TimeUnit.MILLISECONDS, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
        void hangsOnAnotherThread() throws InterruptedException {
            new CountDownLatch(1).await();
        }
    }

    @Test
    void aFailureAnAssumptionAndATimeoutStayTheTestsOutcome() {
        var failed = Samples.run(OwnOutcome.class).failed();

        assertThat(failed.get("fails")).hasMessage("own");
        assertThat(failed.get("fails").getSuppressed())
                .singleElement()
                .satisfies(pins -> assertThat(pins).hasMessageContaining("was pinned"));
        assertThat(failed.get("failsBeforeItPins")).hasMessage("own").hasNoSuppressedExceptions();
        assertThat(failed.get("aborts")).isInstanceOf(TestAbortedException.class);
        assertThat(failed.get("hangs")).isInstanceOf(TimeoutException.class);
        assertThat(failed.get("hangsOnAnotherThread")).isInstanceOf(TimeoutException.class);
    }

    @Nested
    final class TheBodysThread {
        private final ClassLoader original = Thread.currentThread().getContextClassLoader();
        private final ClassLoader custom = new ClassLoader(original) {};

        @BeforeEach
        void setLoader() {
            Thread.currentThread().setContextClassLoader(custom);
        }

        @AfterEach
        void restoreLoader() {
            Thread.currentThread().setContextClassLoader(original);
        }

        @Test
        @ShouldNotPin
        void isVirtualAndHasTheContextClassLoader() {
            assertThat(Thread.currentThread().isVirtual()).isTrue();
            assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(custom);
        }
    }

    @Sample
    static class LeftInterrupted {
        @Test
        @ShouldPin
        void interruptsItself() {
            Pins.forOneMillisecond();
            Thread.currentThread().interrupt();
        }

        @AfterEach
        void seesTheInterrupt() {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void anInterruptThatTheBodyLeavesIsHandedBackAndDoesNotDisturbTheCheck() {
        Samples samples = Samples.run(LeftInterrupted.class);

        assertThat(samples.failed()).isEmpty();
        assertThat(samples.passed()).containsExactly("interruptsItself");
    }
}
