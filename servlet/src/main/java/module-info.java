/** An embedded Servlet 6.1 container with Jakarta WebSocket, on Treadle. */
module dev.treadle.servlet {
    requires transitive dev.treadle;
    requires transitive jakarta.servlet;
    requires transitive jakarta.websocket;
    requires static org.jspecify;

    exports dev.treadle.servlet;
    exports dev.treadle.servlet.websocket;

    provides jakarta.websocket.server.ServerEndpointConfig.Configurator with
            dev.treadle.servlet.websocket.DefaultConfigurator;
}
