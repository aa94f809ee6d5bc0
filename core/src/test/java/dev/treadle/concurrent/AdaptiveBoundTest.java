package dev.treadle.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Simulation.Result;
import dev.treadle.concurrent.Simulation.Shape;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every case runs on each shape of service time and each capacity. Time is simulated, so the results never vary. */
@Tag("slow")
class AdaptiveBoundTest {
    private static void onEveryDownstream(Consumer<Simulation> scenario) {
        for (Shape shape : Shape.values()) {
            for (int capacity : new int[] {1, 3, 10, 50, 300}) {
                try {
                    scenario.accept(new Simulation(capacity, shape, capacity));
                } catch (AssertionError e) {
                    throw new AssertionError(shape + " service times, capacity " + capacity + ": " + e.getMessage(), e);
                }
            }
        }
    }

    private static void settle(Simulation simulation) {
        simulation.runCalls(8000);
        simulation.run(400 * simulation.slowdown * (1 + 99 * simulation.stragglers));
    }

    private static Result measure(Simulation simulation) {
        return simulation.runCalls(Math.max(20_000, 100 * simulation.capacity));
    }

    private static Result settleAndMeasure(Simulation simulation) {
        settle(simulation);
        return measure(simulation);
    }

    private static void assertWithin(Result result, double utilisation, double latency) {
        assertThat(result.utilisation()).as("utilisation").isGreaterThanOrEqualTo(utilisation);
        assertThat(result.latency()).as("latency").isLessThanOrEqualTo(latency);
    }

    @Test
    void usesTheWholeCapacityAtAboutTwiceTheUnloadedLatency() {
        onEveryDownstream(simulation -> assertWithin(settleAndMeasure(simulation), 0.95, 2.2));
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.01, 0.1})
    void doesNotCollapseWhenSomeCallsTakeAHundredTimesAsLong(double share) {
        onEveryDownstream(simulation -> {
            simulation.stragglers = share;
            assertWithin(settleAndMeasure(simulation), share < 0.1 ? 0.85 : 0.75, simulation.capacity == 1 ? 4 : 3);
        });
    }

    @Test
    void keepsItsBoundWhenTheDownstreamSlowsAtAnyLoadAndWhenItSpeedsUpAgain() {
        onEveryDownstream(simulation -> {
            settle(simulation);
            simulation.slowdown = 5;
            assertWithin(measure(simulation), 0.75, 2.5);
            assertWithin(measure(simulation), 0.95, 2.5);
            simulation.slowdown = 1;
            assertWithin(settleAndMeasure(simulation), 0.95, 2.5);
        });
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 0.2})
    void growsDespiteErrorsThatHaveNothingToDoWithLoad(double share) {
        onEveryDownstream(simulation -> {
            simulation.errors = share;
            assertWithin(settleAndMeasure(simulation), 0.95, 2.5);
        });
    }

    @Test
    void keepsItsBoundWhenQuickErrorsBegin() {
        onEveryDownstream(simulation -> {
            settle(simulation);
            simulation.errors = 0.2;
            simulation.errorTime = 0.02;
            assertWithin(measure(simulation), 0.9, 2.5);
        });
    }

    @Test
    void followsACapacityThatDropsTenfoldAndComesBack() {
        onEveryDownstream(simulation -> {
            int low = simulation.capacity;
            if (low <= 50) {
                simulation.capacity = 10 * low;
                settle(simulation);

                simulation.capacity = low;
                simulation.run(150 + 1000.0 / low);
                assertThat(simulation.bound()).isLessThanOrEqualTo(3 * low + 1);
                assertWithin(measure(simulation), 0.9, 2.5);

                simulation.capacity = 10 * low;
                assertWithin(settleAndMeasure(simulation), 0.9, 2.5);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 1})
    void staysAtTheCapacityOfADownstreamThatRejectsTheExcess(double rejectionTime) {
        onEveryDownstream(simulation -> {
            simulation.rejectionTime = rejectionTime;
            Result result = settleAndMeasure(simulation);
            assertThat(result.utilisation()).as("utilisation").isGreaterThanOrEqualTo(0.95);
            assertThat(result.failures()).as("failures").isLessThanOrEqualTo(0.06);
        });
    }

    @Test
    void comesDownAtOnceInAnOutageAndRecoversAfterIt() {
        onEveryDownstream(simulation -> {
            settle(simulation);
            simulation.errors = 1;
            simulation.errorTime = 0.05;
            simulation.run(60);
            assertThat(simulation.bound()).isOne();

            simulation.errors = 0;
            simulation.run(1000);
            assertWithin(settleAndMeasure(simulation), 0.9, 2.5);
        });
    }

    @Test
    void underLightLoadItNeitherGrowsNorMakesCallersWait() {
        onEveryDownstream(simulation -> {
            simulation.arrivalRate = 0.3 * simulation.capacity;
            Result result = settleAndMeasure(simulation);
            assertThat(result.delayed())
                    .as("callers that waited")
                    .isLessThanOrEqualTo(simulation.capacity == 1 ? 0.06 : 0.005);
            assertThat(result.highest()).isLessThanOrEqualTo(15 + 2 * simulation.capacity);
        });
    }
}
