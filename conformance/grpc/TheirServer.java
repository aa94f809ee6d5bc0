package io.grpc.testing.integration;

/** Runs grpc-java's interop server twice in one JVM, on a cleartext port and a TLS one. */
public final class TheirServer {
    public static void main(String[] args) throws Exception {
        System.out.println("ready " + start(false) + " " + start(true));
        Thread.currentThread().join(); // Their threads are daemons.
    }

    private static int start(boolean tls) throws Exception {
        TestServiceServer server = new TestServiceServer();
        server.parseArgs(new String[] {"--port=0", "--address_type=IPV4", "--use_tls=" + tls});
        server.start();
        return server.getPort();
    }
}
