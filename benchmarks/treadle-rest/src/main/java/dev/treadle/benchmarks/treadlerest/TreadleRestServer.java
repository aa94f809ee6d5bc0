package dev.treadle.benchmarks.treadlerest;

import dev.treadle.benchmarks.rest.Greetings;
import dev.treadle.microprofile.MicroProfile;
import java.io.IOException;

public final class TreadleRestServer {
    private TreadleRestServer() {}

    public static void main(String[] args) throws IOException {
        MicroProfile.builder()
                .scan(Greetings.class)
                .server(server -> server.port(Integer.parseInt(args[0])))
                .start();
    }
}
