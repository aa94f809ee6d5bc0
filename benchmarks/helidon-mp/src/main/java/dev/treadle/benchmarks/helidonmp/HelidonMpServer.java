package dev.treadle.benchmarks.helidonmp;

import dev.treadle.benchmarks.common.Work;

public final class HelidonMpServer {
    private HelidonMpServer() {}

    public static void main(String[] args) {
        System.setProperty("server.host", Work.HOST);
        System.setProperty("server.port", args[0]);
        System.setProperty("server.backlog", Integer.toString(Work.BACKLOG));
        System.setProperty("server.connection-options.tcp-no-delay", "true");
        io.helidon.Main.main(new String[0]);
    }
}
