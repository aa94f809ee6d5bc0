package driver;

import java.io.IOException;
import java.net.ConnectException;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** Sends 200 requests the moment that a process opens its port, and prints how many had the right reply. */
final class FirstRequests {
    private FirstRequests() {}

    static void main(String[] arguments) throws Exception {
        int port = Integer.parseInt(arguments[0]);
        awaitPort(port, ProcessHandle.of(Long.parseLong(arguments[1])).orElseThrow());
        List<Burst.Outcome> outcomes = Burst.send(port, 200, i -> Request.get("/hello/" + i));
        long right = IntStream.range(0, outcomes.size())
                .filter(i -> outcomes.get(i).reply().body.toString().equals("{\"name\":\"" + i + "\"}"))
                .count();
        System.out.println(right + " right of " + Burst.tally(outcomes));
    }

    private static void awaitPort(int port, ProcessHandle server) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(Burst.PATIENCE);
        while (true) {
            try (var _ = new Wire(port, Burst.PATIENCE)) {
                return;
            } catch (ConnectException e) {
                if (!server.isAlive() || Instant.now().isAfter(deadline)) throw e;
                Thread.sleep(20);
            }
        }
    }
}
