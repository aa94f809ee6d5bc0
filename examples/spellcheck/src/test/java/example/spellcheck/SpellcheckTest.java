package example.spellcheck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SpellcheckTest {
    private static final String REPORT = "{\"count\":2,\"misspelled\":[\"quikc\",\"jumsp\"]}";

    /** The dictionary answers nothing until this many lookups have arrived. */
    private volatile CountDownLatch together = new CountDownLatch(0);

    private int mostLookups(Dictionary dictionary, String uri, int requests, int expected) throws InterruptedException {
        together = new CountDownLatch(expected);
        assertThat(Experiment.post(uri, requests)).containsExactly(REPORT);
        return dictionary.takeMostAtOnce();
    }

    @Test
    void aPoolOfTwoServesTwoBlockingRequestsAtOnceAndTenReactiveOnes() throws Exception {
        try (Dictionary dictionary = new Dictionary(_ -> meet());
                var application = Spellcheck.start(dictionary.uri(), false, "0")) {
            assertThat(mostLookups(dictionary, Spellcheck.uriOf(application) + "/blocking", 10, 2))
                    .isEqualTo(2);
            assertThat(mostLookups(dictionary, Spellcheck.uriOf(application) + "/mono", 10, 10))
                    .isEqualTo(10);
        }
    }

    @Test
    void onVirtualThreadsOnlyALimitBoundsTheLookups() throws Exception {
        try (Dictionary dictionary = new Dictionary(_ -> meet());
                var application = Spellcheck.start(dictionary.uri(), true, "0")) {
            String uri = Spellcheck.uriOf(application);
            assertThat(mostLookups(dictionary, uri + "/blocking", 10, 10)).isEqualTo(10);
            assertThat(mostLookups(dictionary, uri + "/parallel", 20, 100)).isEqualTo(100);
            assertThat(mostLookups(dictionary, uri + "/limited", 20, Dictionary.CAPACITY))
                    .isEqualTo(Dictionary.CAPACITY);
        }
    }

    @Test
    void aSentenceThatIsSentAsAFormIsRefused() throws Exception {
        try (Dictionary dictionary = new Dictionary(_ -> {});
                var application = Spellcheck.start(dictionary.uri(), true, "0");
                Client client = Client.builder().build()) {
            Request form = Request.post(Spellcheck.uriOf(application) + "/parallel", Body.of("hello, world"))
                    .withHeader("Content-Type", "application/x-www-form-urlencoded");
            assertThat(client.send(form).status().code()).isEqualTo(415);
        }
    }

    private void meet() throws InterruptedException {
        CountDownLatch latch = together;
        latch.countDown();
        assertThat(latch.await(30, TimeUnit.SECONDS)).isTrue();
    }
}
