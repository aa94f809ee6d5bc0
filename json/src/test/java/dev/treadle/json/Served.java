package dev.treadle.json;

import static dev.treadle.json.Json.JSON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;

/** A handler on a real server, and a client of it. */
record Served(Server server, Client client) implements AutoCloseable {
    static Served by(Handler handler) throws IOException {
        Server server = Server.builder().port(0).handler(handler).start();
        return new Served(server, Client.builder().baseUri(server.uri()).build());
    }

    static Request typed(String target, String type, Body body) {
        return Request.post(target, body).withHeader("Content-Type", type);
    }

    Response post(String target, String json) throws IOException {
        return client.send(typed(target, "application/json", Body.of(json)));
    }

    static String detail(Response reply, int status) throws IOException {
        assertThat(reply.status().code()).as(reply.body().text()).isEqualTo(status);
        return JSON.mapper().readTree(reply.body().bytes()).path("detail").asString("");
    }

    @Override
    public void close() {
        client.close();
        server.stop(Duration.ZERO);
    }
}
