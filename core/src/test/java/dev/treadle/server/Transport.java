package dev.treadle.server;

import java.net.http.HttpClient;

/** A way for the JDK's client to reach a server. Every {@link Contract} runs once for each. */
enum Transport {
    HTTP_1_1;

    ServerBuilder server() {
        return Server.builder().port(0);
    }

    HttpClient client() {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }
}
