package dev.treadle.client;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ProxySelector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A program with a client and no server. The arguments are what to do, an echo's two ports, and its root certificate. */
final class ClientProcess {
    private static String[] arguments;

    private ClientProcess() {}

    private static final class Initialiser {
        static final String RESULT;

        static {
            try {
                RESULT = callEveryWay(client());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        arguments = args;
        switch (args[0]) {
            case "unclosed" -> {
                Client client = client();
                System.out.println(callEveryWay(client));
                client.webSocket("ws://127.0.0.1:" + args[1] + "/socket");
            }
            case "initialiser" ->
                Thread.startVirtualThread(() -> System.out.println(Initialiser.RESULT))
                        .join();
            default -> System.out.println(leaks());
        }
    }

    private static Client client() throws IOException {
        return Client.builder()
                .proxy(ProxySelector.of(null))
                .resolver(_ -> List.of(InetAddress.ofLiteral("127.0.0.1")))
                .tls(Tls.builder().trust(Path.of(arguments[3])).build())
                .build();
    }

    private static String callEveryWay(Client client) throws IOException {
        long echoed = 0;
        for (String target : List.of("http://shop.test:" + arguments[1], "https://shop.test:" + arguments[2])) {
            for (Version version : List.of(Version.HTTP_1_1, Version.HTTP_2)) {
                for (int size : new int[] {1, 10, 300_000}) {
                    echoed += client.withVersion(version)
                            .send(Request.post(target, Body.of(new byte[size])))
                            .body()
                            .bytes()
                            .length;
                }
            }
        }
        return "echoed " + echoed;
    }

    private static String leaks() throws Exception {
        useAndClose();
        long before = descriptors();
        useAndClose();
        for (int waits = 0; waits < 1000 && (descriptors() > before || clocks() > 0); waits++) {
            Thread.sleep(10);
        }
        return "leaked " + Math.max(0, descriptors() - before) + " descriptors and " + clocks() + " clocks";
    }

    private static void useAndClose() throws IOException {
        try (Client client = client()) {
            callEveryWay(client);
            client.webSocket("ws://127.0.0.1:" + arguments[1] + "/socket");
            try {
                client.send(Request.get("https://wrong.test:" + arguments[2]));
                throw new AssertionError("the name was not checked");
            } catch (ClientException _) {
                // A handshake that fails must leave nothing either.
            }
        }
    }

    private static long descriptors() throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return open.count();
        }
    }

    private static long clocks() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("treadle-clock"))
                .count();
    }
}
