/** A web server and HTTP client for blocking code: one virtual thread per request, at the CPU cost of an event loop. */
module dev.treadle {
    requires jdk.jfr;
    requires jdk.management;
    requires static java.sql;
    requires static org.jspecify;

    exports dev.treadle.client;
    exports dev.treadle.concurrent;
    exports dev.treadle.http;
    exports dev.treadle.server;
    exports dev.treadle.sse;
    exports dev.treadle.tls;
    exports dev.treadle.web;
    exports dev.treadle.websocket;
}
