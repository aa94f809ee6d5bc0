package io.grpc.testing.integration;

import dev.treadle.client.Client;
import dev.treadle.grpc.Grpc;
import dev.treadle.tls.Tls;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs cases on Treadle's channel. Takes the certificate to trust, then the arguments of {@link Trial#runAll}. */
public final class OurChannel {
    public static void main(String[] args) throws Exception {
        Tls trust = Tls.builder().trust(Path.of(args[0])).build();
        Trial.runAll(List.of(args).subList(1, args.length), trial -> run(trial, trust));
    }

    private static void run(Trial trial, Tls trust) throws Exception {
        String uri = (trial.tls() ? "https" : "http") + "://127.0.0.1:" + trial.port();
        List<Client> clients = new ArrayList<>();
        try {
            new ChannelCases(() -> {
                        // Connections belong to the client, so a fresh channel needs a fresh one.
                        clients.add(Client.builder().baseUri(uri).tls(trust).build());
                        return Grpc.channel(clients.getLast());
                    })
                    .run(trial.name());
        } finally {
            clients.forEach(Client::close);
        }
    }
}
