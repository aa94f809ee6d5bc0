package dev.treadle.concurrent;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BroadcastTest {
    private record Note(int number, int size) implements Broadcast.Sized {}

    /** It stays inside each delivery until its gate opens. */
    private static final class Reader implements Broadcast.Subscriber<Note> {
        final BlockingQueue<List<? extends Note>> batches = new LinkedBlockingQueue<>();
        final CompletableFuture<Boolean> gate = new CompletableFuture<>();

        static Reader prompt() {
            Reader reader = new Reader();
            reader.gate.complete(true);
            return reader;
        }

        @Override
        public void sendAll(List<? extends Note> notes) throws IOException {
            batches.add(notes);
            if (!gate.join()) {
                throw new IOException("aborted");
            }
        }

        @Override
        public void abort() {
            gate.complete(false);
        }

        List<Integer> next() throws InterruptedException {
            List<? extends Note> batch = batches.poll(10, SECONDS);
            assertThat(batch).isNotNull();
            return batch.stream().map(Note::number).toList();
        }

        List<Integer> take(int count) throws InterruptedException {
            List<Integer> numbers = new ArrayList<>();
            while (numbers.size() < count) {
                numbers.addAll(next());
            }
            return numbers;
        }
    }

    /** Publishes twice the default backlog from a virtual thread, and exits with 0 if the subscriber is still there. */
    static final class Burst {
        private Burst() {}

        static void main(String[] arguments) throws InterruptedException {
            int count = Integer.parseInt(arguments[0]);
            Note note = new Note(0, Integer.parseInt(arguments[1]));
            Broadcast<Note> room = Broadcast.create();
            try (var _ = room.subscribe(Reader.prompt())) {
                Thread.startVirtualThread(() -> Collections.nCopies(count, note).forEach(room::publish))
                        .join();
                System.exit(room.subscriberCount() == 1 ? 0 : 1);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"131072, 1", "512, 65536"})
    void aBurstOnOneCarrierDoesNotCutOffAPromptSubscriber(String count, String size) throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djdk.virtualThreadScheduler.parallelism=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Burst.class.getName(),
                        count,
                        size)
                .start();
        try {
            assertThat(process.onExit().get(30, SECONDS).exitValue()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    void everySubscriberSeesOneOrderWhenManyPublish() throws Exception {
        Broadcast<Note> room = Broadcast.create();
        Reader first = Reader.prompt();
        Reader second = Reader.prompt();
        try (var _ = room.subscribe(first);
                var _ = room.subscribe(second);
                var publishers = Executors.newFixedThreadPool(4)) {
            for (int i = 0; i < 5000; i++) {
                Note note = new Note(i, 1);
                publishers.execute(() -> room.publish(note));
            }
            assertThat(first.take(5000)).doesNotHaveDuplicates().isEqualTo(second.take(5000));
        }
        assertThat(room.subscriberCount()).isZero();
    }

    @Test
    void aBacklogArrivesAsOneDeliveryWithNothingFromBeforeTheSubscription() throws Exception {
        Broadcast<Note> room = Broadcast.create();
        Reader reader = new Reader();
        room.publish(new Note(0, 1));
        try (var _ = room.subscribe(reader)) {
            room.publish(new Note(1, 1));
            assertThat(reader.next()).containsExactly(1);
            room.publish(new Note(2, 1));
            room.publish(new Note(3, 1));
            reader.gate.complete(true);
            assertThat(reader.next()).containsExactly(2, 3);
        }
    }

    @ParameterizedTest
    @CsvSource({"3, 1000", "1000, 30"})
    void aStuckSubscriberIsCutOffAtEitherBoundAndHoldsUpNobody(int messages, long bytes) throws Exception {
        Broadcast<Note> room = Broadcast.create(messages, bytes);
        Reader stuck = new Reader();
        Reader prompt = Reader.prompt();
        try (var _ = room.subscribe(stuck);
                var _ = room.subscribe(prompt)) {
            for (int i = 0; i < 5; i++) {
                assertThat(room.subscriberCount()).isEqualTo(2);
                room.publish(new Note(i, 10));
                assertThat(prompt.next()).containsExactly(i);
                if (i == 0) {
                    stuck.next();
                }
            }
            assertThat(stuck.gate.get(10, SECONDS)).isFalse();
            assertThat(room.subscriberCount()).isOne();
        }
    }
}
