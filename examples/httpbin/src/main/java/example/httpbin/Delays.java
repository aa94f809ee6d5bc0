package example.httpbin;

import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;

/** The slow service: {@code /delay/{seconds}} answers after that long. */
final class Delays {
    static final int MAX_SECONDS = 10;

    private Delays() {}

    static Server start() throws IOException {
        Router routes = Router.builder()
                .get("/delay/{seconds}", request -> {
                    Thread.sleep(Duration.ofSeconds(
                            Math.clamp(request.pathParam("seconds", Long::parseLong), 0, MAX_SECONDS)));
                    return Response.of(Status.OK);
                })
                .build();
        return Server.builder().port(0).handler(routes).start();
    }
}
