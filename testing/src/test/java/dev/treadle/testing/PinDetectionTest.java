package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which pins are seen, which test they fail, and what the failure says. */
final class PinDetectionTest {
    private static void awaitState(Thread thread, Thread.State state) {
        await().pollInterval(Duration.ofMillis(1)).until(() -> thread.getState() == state);
    }

    @ShouldNotPin
    @Sample
    static class OnServer {
        @RegisterExtension
        static final ServerExtension server = ServerExtension.of(request -> {
            if (request.path().equals("/pin")) {
                Pins.forOneMillisecond();
            }
            Thread.sleep(1);
            return Response.text("done");
        });

        @Test
        void a() throws IOException {
            assertThat(Samples.get(server.uri("/"))).isEqualTo("done");
        }

        @Test
        void b() throws IOException {
            assertThat(Samples.get(server.uri("/pin"))).isEqualTo("done");
        }

        @Test
        void c() throws IOException {
            assertThat(Samples.get(server.uri("/"))).isEqualTo("done");
        }
    }

    @Test
    void aShortPinInAHandlerFailsItsOwnTestWithReasonDurationThreadAndStack() {
        Samples samples = Samples.run(OnServer.class);

        assertThat(samples.passed()).containsExactly("a", "c");
        Throwable failure = samples.failed().get("b");
        assertThat(failure)
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("Pins$Initializer.<clinit> on stack")
                .hasMessageFindingMatch("thread \"treadle-request\" #\\d+, \\d+\\.\\d+ ms");
        assertThat(failure.getCause().getStackTrace()).anySatisfy(frame -> {
            assertThat(frame.getClassName()).isEqualTo(OnServer.class.getName());
            assertThat(frame.getFileName()).isEqualTo("PinDetectionTest.java");
            assertThat(frame.getLineNumber()).isPositive();
        });
    }

    @ShouldNotPin
    @Sample
    static class InSubtask {
        @AutoClose
        static final InMemoryServer server = InMemoryServer.start(request -> {
            try (var scope = TaskScope.open()) {
                scope.fork(() -> request.path().equals("/pin") ? pin() : "");
                scope.join();
            }
            return Response.text("done");
        });

        private static String pin() {
            Pins.forOneMillisecond();
            return "";
        }

        @ParameterizedTest(name = "{index}", quoteTextArguments = false)
        @ValueSource(strings = {"/", "/pin", "/"})
        void calls(String path) throws IOException {
            assertThat(server.send(Request.get(path)).body().text()).isEqualTo("done");
        }
    }

    @Test
    void aShortPinInASubtaskOfARequestFailsItsOwnTest() {
        Samples samples = Samples.run(InSubtask.class);

        assertThat(samples.passed()).containsExactly("1", "3");
        assertThat(samples.failed().get("2"))
                .hasMessageContaining("Pins$Initializer.<clinit> on stack")
                .hasStackTraceContaining("InSubtask.pin(");
    }

    @Test
    @ShouldPin
    void aPinInAChildOfAScopeCounts() throws InterruptedException {
        try (var scope = TaskScope.open()) {
            scope.fork(Pins::forOneMillisecond);
            scope.join();
        }
    }

    @Test
    @ShouldPin
    void aParkUnderANativeFrameCounts() {
        Pins.underNativeFrame(() -> Thread.sleep(1));
    }

    @Test
    @ShouldPin
    void aTimedWaitInAnInitializerCounts() {
        Pins.inInitializer(() -> assertThat(new CountDownLatch(1).await(1, TimeUnit.MILLISECONDS))
                .isFalse());
    }

    @Test
    @ShouldPin
    void waitingForAnApplicationsLockInAnInitializerCounts() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        Thread waiter = Thread.ofVirtual().unstarted(() -> Pins.inInitializer(() -> lock.lock()));
        lock.lock();
        try {
            waiter.start();
            awaitState(waiter, Thread.State.WAITING);
        } finally {
            lock.unlock();
        }
        waiter.join();
    }

    @Test
    @ShouldPin
    void waitingForAnApplicationsMonitorUnderANativeFrameCounts() throws InterruptedException {
        Object monitor = new Object();
        Thread waiter = Thread.ofVirtual()
                .unstarted(() -> Pins.underNativeFrame(() -> {
                    synchronized (monitor) {
                        monitor.notifyAll();
                    }
                }));
        synchronized (monitor) {
            waiter.start();
            awaitState(waiter, Thread.State.BLOCKED);
        }
        waiter.join();
    }

    @Test
    @ShouldPin
    void aPinIsKeptWhenAnotherRecordingStartsAndStops() {
        Pins.forOneMillisecond();
        try (Recording other = new Recording()) {
            other.start();
        }
    }

    @Test
    @ShouldNotPin
    synchronized void blockingInsideSynchronizedDoesNotPin() throws InterruptedException {
        assertThat(Thread.currentThread().isVirtual()).isTrue();
        Thread.sleep(1);
    }

    @Test
    @ShouldNotPin
    void waitingForALockInsideTheJdkDoesNotCount() throws InterruptedException {
        BlockingQueue<String> queue = new ArrayBlockingQueue<>(1, false, List.of("first"));
        Thread waiter = Thread.ofVirtual().unstarted(() -> Pins.inInitializer(queue::clear));
        queue.forEach(
                _ -> { // Runs under the queue's lock.
                    waiter.start();
                    awaitState(waiter, Thread.State.WAITING);
                });
        waiter.join();
        assertThat(queue).isEmpty();
    }

    @Test
    @ShouldNotPin
    void waitingInAClassLoaderDoesNotCount() throws ClassNotFoundException {
        ClassLoader slow = new ClassLoader() {
            @Override
            public Class<?> loadClass(String name) throws ClassNotFoundException {
                LockSupport.parkNanos(1_000_000);
                return super.loadClass(name);
            }
        };
        assertThat(Class.forName(Test.class.getName(), false, slow)).isEqualTo(Test.class);
    }

    @ShouldNotPin
    @Sample
    static class TwoPlaces {
        @Test
        void pins() {
            for (int i = 0; i < 3; i++) {
                Pins.forOneMillisecond();
            }
            Pins.underNativeFrame(() -> Thread.sleep(1));
        }
    }

    @Test
    void equalStacksAreGrouped() {
        Throwable failure = Samples.run(TwoPlaces.class).failed().get("pins");

        assertThat(failure).hasMessageContainingAll("4 times", "the longest of 3", "Native or VM frame on stack");
        assertThat(failure.getMessage()).hasLineCount(3);
        assertThat(failure.getSuppressed()).hasSize(1);
    }

    @ShouldNotPin
    @Sample
    static class Outlasting {
        static final CountDownLatch release = new CountDownLatch(1);
        static Thread pinned;

        @Test
        void aStartsIt() {
            pinned = Thread.ofVirtual()
                    .name("stuck")
                    .start(() -> Pins.inInitializer(() -> {
                        release.await();
                        Thread.sleep(1);
                    }));
            awaitState(pinned, Thread.State.WAITING);
        }

        @Test
        void bRunsBesideIt() {
            assertThat(pinned.isAlive()).isTrue();
        }

        @Test
        void cEndsIt() throws InterruptedException {
            release.countDown();
            pinned.join();
        }
    }

    @Test
    void aPinThatOutlastsItsTestFailsThatTestAndNoLaterOne() {
        Samples samples = Samples.run(Outlasting.class);

        assertThat(samples.passed()).containsExactly("bRunsBesideIt", "cEndsIt");
        Throwable failure = samples.failed().get("aStartsIt");
        assertThat(failure).hasMessageContainingAll("\"stuck\"", "still pinned when the test ended");
        assertThat(failure.getCause().getStackTrace()).anySatisfy(frame -> {
            assertThat(frame.getClassName()).isEqualTo(Pins.Initializer.class.getName());
            assertThat(frame.getLineNumber()).isPositive();
        });
    }

    @Sample
    static class EndlessWait {
        Thread pinned;

        @Test
        @ShouldPin
        void waits() {
            pinned = Thread.startVirtualThread(() -> Pins.inInitializer(this::waitForInterrupt));
            awaitState(pinned, Thread.State.WAITING);
        }

        private synchronized void waitForInterrupt() {
            assertThatExceptionOfType(InterruptedException.class).isThrownBy(() -> {
                while (true) {
                    wait();
                }
            });
        }

        @AfterEach
        void release() throws InterruptedException {
            pinned.interrupt();
            pinned.join();
        }
    }

    @Test
    void anObjectWaitThatOutlastsItsTestCounts() {
        assertThat(Samples.run(EndlessWait.class).passed()).containsExactly("waits");
    }

    @ShouldNotPin
    @Sample
    static class SetUp {
        @BeforeEach
        void pin() throws InterruptedException {
            Thread.startVirtualThread(Pins::forOneMillisecond).join();
        }

        @RepeatedTest(2)
        void clean() throws InterruptedException {
            Thread.sleep(1);
        }
    }

    @Test
    void aPinOutsideTheTestMethodDoesNotCount() {
        assertThat(Samples.run(SetUp.class).passed()).hasSize(2);
    }

    @Sample
    static class Unchecked {
        @RepeatedTest(20)
        void pins() throws InterruptedException {
            Thread.startVirtualThread(() -> Pins.inInitializer(() -> Thread.sleep(30)))
                    .join();
        }
    }

    @Sample
    static class Checked {
        @RepeatedTest(5)
        @ShouldNotPin
        void clean() throws InterruptedException {
            Thread.sleep(30);
        }

        @Test
        @ShouldNotPin
        void guilty() {
            Pins.forOneMillisecond();
        }
    }

    @Test
    void parallelTestsAreNotBlamedForEachOthersPins() {
        Samples samples = Samples.runInParallel(Unchecked.class, Checked.class);

        assertThat(samples.failed()).containsOnlyKeys("guilty");
        assertThat(samples.passed()).hasSize(25);
    }

    @Sample
    static class Many {
        @RepeatedTest(30)
        @ShouldPin
        void pins() {
            Pins.forOneMillisecond();
        }
    }

    @Test
    void aSuiteSharesOneRecordingThatDoesNotGrowOrWaitForFlushes() {
        long start = System.nanoTime();
        assertThat(Samples.run(Many.class).passed()).hasSize(30);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(15));
        assertThat(FlightRecorder.getFlightRecorder().getRecordings())
                .filteredOn(recording -> recording.getName().contains("treadle-pins"))
                .singleElement()
                .satisfies(recording -> assertThat(recording.getSize()).isLessThan(1024 * 1024));
    }
}
