package dev.treadle.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.treadle.http.Response;
import org.junit.jupiter.api.Test;

class HeapShareTest {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    private static ServerBuilder builder() {
        return Server.builder().port(0).handler(_ -> Response.text("hello"));
    }

    @Test
    void heavyRequestsAndStreamsAreFewer() throws Exception {
        try (Server heavy = builder().heapForEach(1 << 24, 1 << 23).start()) {
            assertThat(heavy.requests().concurrency()).isEqualTo(HEAP >> 24);
            assertThat(heavy.streams().concurrency()).isEqualTo(HEAP >> 23);
            assertThat(heavy.requests().queue()).isEqualTo(HEAP >> 23);
        }
    }

    @Test
    void lightOnesStopAtTheCountsOfALargeHeap() throws Exception {
        try (Server server = builder().heapForEach(1, 1).start()) {
            assertThat(server.requests().concurrency()).isEqualTo(10_000);
            assertThat(server.streams().concurrency()).isEqualTo(100_000);
        }
    }

    @Test
    void aCountThatIsSetLaterWins() throws Exception {
        try (Server server =
                builder().heapForEach(1 << 24, 1 << 24).maxRequests(7777).start()) {
            assertThat(server.requests().concurrency()).isEqualTo(7777);
        }
    }

    @Test
    void eachMustTakeSomeHeap() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().heapForEach(0, 1))
                .withMessageContaining("requestBytes");
    }
}
