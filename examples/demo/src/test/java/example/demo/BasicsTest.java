package example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BasicsTest {
    private final Router app = Basics.routes();

    @ParameterizedTest
    @CsvSource({
        "/greeting?name=Ada,      200, Hello Ada",
        "/hello/a%20b,            200, Hello a b",
        "/sum?n=2147483647&n=1,   200, 2147483648",
        "/sum?n=1&n=two,          400, query parameter 'n'",
        "/sleep/0,                200, Slept 0 ms",
        "/sleep/soon,             400, path parameter 'millis'",
        "/sleep/-1,               400, between 0 and 60000",
        "/sleep/60001,            400, between 0 and 60000",
        "/count?to=many,          400, query parameter 'to'",
        "/echo,                   405, POST",
    })
    void answersEachRoute(String target, int status, String text) throws Exception {
        Response response = app.handle(Request.get(target));
        assertThat(response.status()).isSameAs(Status.of(status));
        assertThat(response.body().text()).contains(text);
    }

    @Test
    void countsInAStreamWhoseFirstLineComesBeforeItsEnd() throws Exception {
        try (Body body = app.handle(Request.get("/count?to=1000000")).body()) {
            assertThat(body.stream().readNBytes(2)).containsExactly('1', '\n');
        }
    }

    @Test
    void echoesAStreamedBody() throws Exception {
        byte[] content = {0, 1, -1};
        Response response = app.handle(Request.post("/echo", Body.of(new ByteArrayInputStream(content))));
        assertThat(response.header("Content-Type")).contains("application/octet-stream");
        assertThat(response.body().bytes()).isEqualTo(content);
    }
}
