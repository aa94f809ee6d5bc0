package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.interruptedBefore;
import static dev.treadle.concurrent.Call.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TaskContextTest {
    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
    private static final ThreadLocal<String> USER = new ThreadLocal<>();
    private static final ThreadLocal<Map<String, String>> MDC = ThreadLocal.withInitial(HashMap::new);

    private final ExecutorService pool = Executors.newSingleThreadExecutor();
    private final ExecutorService carrying = TaskContext.carrying(pool);
    private final List<Registration> registrations = List.of(
            TaskContext.carry(TENANT),
            TaskContext.carry(USER),
            TaskContext.<Map<String, String>>carry(() -> Map.copyOf(MDC.get()), copy -> MDC.set(new HashMap<>(copy))));

    @AfterEach
    void unregister() {
        registrations.forEach(Registration::close);
        pool.close();
    }

    private static String seen() {
        return TENANT.orElse("nobody") + " " + USER.get() + " " + MDC.get();
    }

    private static <T> T asAda(Callable<T> work) throws Exception {
        return Call.<T>start(() -> {
                    USER.set("ada");
                    MDC.get().put("id", "7");
                    return ScopedValue.where(TENANT, "acme").call(work::call);
                })
                .result();
    }

    @Test
    void reachesGrandchildrenStepsAndACarryingExecutor() throws Exception {
        String expected = "acme ada {id=7}";
        assertThat(asAda(() -> TaskScope.map(List.of(1), _ -> TaskScope.map(List.of(1), _ -> seen()))))
                .containsExactly(List.of(expected));
        assertThat(asAda(() -> Execution.on(pool).<String, RuntimeException>call(TaskContextTest::seen)))
                .isEqualTo(expected);
        assertThat(asAda(() -> carrying.submit(TaskContextTest::seen).get())).isEqualTo(expected);
        assertThat(asAda(() -> CompletableFuture.supplyAsync(TaskContextTest::seen, carrying)
                        .get()))
                .isEqualTo(expected);
    }

    @Test
    void aScopeIsEnteredAroundTheWorkAndLeftEvenIfThatFails() throws Exception {
        List<String> events = new CopyOnWriteArrayList<>();
        try (Registration _ = TaskContext.<String>carryInScope(USER::get, user -> {
            events.add("enter " + user);
            return () -> events.add("leave " + user);
        })) {
            Callable<String> failing = () -> {
                events.add("work");
                throw new IllegalStateException("broken");
            };
            assertThatThrownBy(asAda(() -> carrying.submit(failing))::get).hasRootCauseMessage("broken");
            assertThat(carrying.submit(() -> events.add("work for nobody")).get())
                    .isTrue();
        }
        assertThat(events).containsExactly("enter ada", "work", "leave ada", "work for nobody");
    }

    @Test
    void carriesNothingOnceARegistrationIsClosed() throws Exception {
        registrations.forEach(Registration::close);
        assertThat(asAda(() -> TaskScope.map(List.of(1), _ -> seen()))).containsExactly("nobody null {}");
    }

    @Test
    void aChildsChangeStaysWithTheChild() throws Exception {
        assertThat(asAda(() -> {
                    TaskScope.map(List.of(1), _ -> MDC.get().put("id", "8"));
                    return seen();
                }))
                .isEqualTo("acme ada {id=7}");
    }

    @Test
    void aPooledThreadGetsItsOwnValuesBackEvenAfterAFailure() throws Exception {
        pool.submit(() -> USER.set("pool")).get();

        assertThat(carrying.submit(TaskContextTest::seen).get()).isEqualTo("nobody null {}");
        assertThatThrownBy(() -> asAda(() -> Execution.on(pool).call(() -> Integer.parseInt(seen()))))
                .hasMessageContaining("acme ada");

        assertThat(pool.submit(TaskContextTest::seen).get()).isEqualTo("nobody pool {}");
    }

    @Test
    void carriesTheContextClassLoaderAndRestoresIt() throws Exception {
        Callable<ClassLoader> loader = () -> Thread.currentThread().getContextClassLoader();
        ClassLoader poolsOwn = pool.submit(loader).get();
        ClassLoader application = new ClassLoader() {};

        assertThat(asAda(() -> {
                    Thread.currentThread().setContextClassLoader(application);
                    return List.of(
                            carrying.submit(loader).get(),
                            TaskScope.map(List.of(1), _ -> loader.call()).getFirst());
                }))
                .containsOnly(application);
        assertThat(pool.submit(loader).get()).isSameAs(poolsOwn);
    }

    @Test
    void carriesTheSignalButLeavesNoWishForAnInterruptOnAPooledThread() throws Exception {
        Call<Cancellation> call = Call.start(() -> carrying.submit(() -> {
                    Cancellation.current().interruptOnCancel();
                    return Cancellation.current();
                })
                .get());
        assertThat(call.result()).isSameAs(call.signal());

        assertThat(pool.submit(() -> {
                            call.cancel();
                            return Thread.interrupted();
                        })
                        .get())
                .isFalse();
    }

    @Test
    void workThatResubmitsItselfDoesNotKeepItsPastAlive() throws Exception {
        TaskContext context = Call.start(TaskContext::capture).result();
        WeakReference<Task> first = null;
        for (int i = 0; i < 5; i++) {
            Map.Entry<Task, TaskContext> next =
                    context.call(() -> Map.entry(Task.current(), Cancellation.shield(TaskContext::capture)));
            first = first == null ? new WeakReference<>(next.getKey()) : first;
            context = next.getValue();
        }

        WeakReference<Task> past = first;
        until(() -> {
            System.gc();
            return past.get() == null;
        });
        assertThat(context.<Boolean, RuntimeException>call(
                        () -> Cancellation.current().isCancelled()))
                .isFalse();
    }

    @Test
    void shutdownNowGivesBackTheTasksAsTheyWereSubmitted() throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        carrying.execute(() -> {
            started.countDown();
            interruptedBefore(new CountDownLatch(1));
        });
        started.await();
        Future<String> queued = carrying.submit(TaskContextTest::seen);

        assertThat(carrying.shutdownNow()).singleElement().isSameAs(queued);
    }
}
