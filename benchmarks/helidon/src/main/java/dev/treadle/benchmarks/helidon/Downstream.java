package dev.treadle.benchmarks.helidon;

import static dev.treadle.benchmarks.helidon.HelidonServer.reply;

import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Work;
import io.helidon.http.HeaderNames;
import io.helidon.webclient.api.Proxy;
import io.helidon.webclient.http1.Http1Client;
import io.helidon.webclient.http1.Http1ClientRequest;
import io.helidon.webclient.http1.Http1ClientResponse;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import java.io.IOException;
import java.io.OutputStream;

/** The routes that call the back end. */
final class Downstream {
    private final Http1Client client = Http1Client.builder()
            .baseUri(Calls.GET.origin())
            .connectionCacheSize(Work.POOL_SIZE)
            .shareConnectionCache(false)
            .servicesDiscoverServices(false)
            .proxy(Proxy.noProxy())
            .socketOptions(socket -> socket.tcpNoDelay(true))
            .build();

    void addTo(HttpRouting.Builder routes) {
        routes.get(
                        "/call",
                        (_, response) ->
                                reply(response, client.get(Calls.GET.path()).requestEntity(byte[].class)))
                .get("/pages/{name}", this::forward);
    }

    /** The least that a proxy does for a request with no body. */
    private void forward(ServerRequest request, ServerResponse response) throws IOException {
        Http1ClientRequest forwarded =
                client.get(request.path().rawPath()).followRedirects(false).headers(request.headers());
        forwarded
                .headers()
                .remove(HeaderNames.HOST)
                .remove(HeaderNames.CONNECTION)
                .set(HeaderNames.X_FORWARDED_FOR, request.remotePeer().host());
        try (Http1ClientResponse answer = forwarded.request()) {
            answer.headers().forEach(response::header);
            try (OutputStream out = response.status(answer.status()).outputStream()) {
                answer.inputStream().transferTo(out);
            }
        }
    }
}
