/** An embedded Servlet 6.1 container with Jakarta WebSocket, on Treadle. */
module dev.treadle.servlet {
    requires transitive dev.treadle;
    requires transitive jakarta.servlet;
    requires static org.jspecify;

    exports dev.treadle.servlet;
}
