package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExtensionClientTest {
    @RegisterExtension
    final ServerExtension server =
            ServerExtension.of(request -> Response.redirect(Status.FOUND, request.path() + "/next"));

    @Test
    void theClientReachesTheServerAndShowsItsRedirects(Client client) throws Exception {
        assertThat(client).isSameAs(server.client());
        assertThat(client.send(Request.get("/a")).header("Location")).contains("/a/next");
    }
}
