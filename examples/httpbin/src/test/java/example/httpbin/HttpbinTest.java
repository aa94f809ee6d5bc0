package example.httpbin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.server.Server;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HttpbinTest {
    @Test
    void onAPoolRequestsShareTenPlatformThreads() throws Exception {
        try (Server delays = Delays.start();
                var application = Httpbin.start(delays.uri(), false, "0")) {
            assertThat(Set.copyOf(Experiment.get(Httpbin.uriOf(application) + "/block/0", 60)))
                    .hasSizeBetween(1, 10)
                    .allMatch(reply -> reply.startsWith("200 OK on Thread["));
        }
    }

    @Test
    void onVirtualThreadsEachRequestHasItsOwn() throws Exception {
        try (Server delays = Delays.start();
                var application = Httpbin.start(delays.uri(), true, "0")) {
            String uri = Httpbin.uriOf(application);
            assertThat(Set.copyOf(Experiment.get(uri + "/block/0", 60)))
                    .hasSize(60)
                    .allMatch(reply -> reply.startsWith("200 OK on VirtualThread["));
            assertThat(Experiment.get(uri + "/compute", 1).getFirst()).startsWith("25997 primes on VirtualThread[");
        }
    }
}
